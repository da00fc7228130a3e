// A driver that a process has started does not work in that process's forks, and may hang there.
#pragma once

#include "base/error.h"
#include "platform/fork.h"
#include "platform/native.h"

namespace kiln {

class DriverStart {
 public:
  bool is_lost() const { return forks_ != fork_count(); }

  void require_alive(const char* backend) const {
    if (!is_lost()) return;
    if (is_windows)
      fail(Error::driver, "{} does not work once Windows is ending the process", backend);
    fail(Error::driver,
         "{} was started before this process was forked, and does not work in the fork. Use the "
         "CPU back end here, fork before the first call, or start a new program, as Python's "
         "\"spawn\" does",
         backend);
  }

 private:
  int forks_ = fork_count();
};

}  // namespace kiln
