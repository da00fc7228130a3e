// Launches that are bound by memory wait here, so that the next ones may share their pass over it
// (wavefront.h). Whatever else reads, writes or frees the device's memory drains it first.
#pragma once

#include "backends/cpu/wavefront.h"

namespace kiln::cpu {

class Backlog {
 public:
  // It keeps the flag set while it has any.
  Backlog(std::atomic<bool>& has_any, Index cache_bytes)
      : has_any_(has_any), cache_bytes_(cache_bytes) {}

  // False if the launch should run at once, after a drain.
  bool add(const Launch& launch);
  // What fails stays first in line.
  void drain();

 private:
  void run_first();

  std::atomic<bool>& has_any_;
  const Index cache_bytes_;
  std::atomic<int> small_in_a_row_ = 0;
  std::mutex mutex_;
  std::vector<WaitingLaunch> launches_;
  std::optional<Wavefront> under_way_;
};

}  // namespace kiln::cpu
