// Finds the runs of launches that a loop repeats, and keeps what a back end has recorded of them.
#pragma once

#include <list>

#include "runtime/command_ring.h"

namespace kiln {

// Some launches in a row, which can be submitted again as one with other arguments.
class Recording {
 public:
  virtual ~Recording() = default;
  // They are as many as it has, with the same programs.
  virtual void replay(Commands launches) = 0;
};

class Repeats {
 public:
  // It gives null if it cannot.
  using Record = std::function<std::unique_ptr<Recording>(Commands)>;
  explicit Repeats(Record record) : record_(std::move(record)) {}

  // As `Submitter::replay`.
  size_t replay(Commands launches);

 private:
  struct Run {
    std::vector<ProgramRef> programs;
    std::unique_ptr<Recording> recording;
  };

  Record record_;
  std::list<Run> runs_;  // The most recent first.
  size_t to_skip_ = 0;   // Launches that are known to start none.
  size_t credit_ = 4096;
};

}  // namespace kiln
