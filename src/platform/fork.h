// The child of a fork has one thread, so whatever the others had locked stays locked in it.
#pragma once

#include <atomic>

namespace kiln {

// A front end keeps one while it is in the engine. A fork by another thread waits a while for it.
class CallInProgress {
 public:
  // Fails in the child of a fork that could not wait any longer.
  CallInProgress();
  CallInProgress(const CallInProgress&) = delete;
  CallInProgress& operator=(const CallInProgress&) = delete;
  ~CallInProgress() {
    depth_.store(depth_.load(std::memory_order_relaxed) - 1, std::memory_order_release);
  }

 private:
  std::atomic<int>& depth_;  // The thread's own, so that threads share no cache line.
};

// OpenBLAS stops its threads before each fork, even under a call that is using them. So every
// fork waits while one of these lives. A thread may have only one.
class ForksDelayed {
 public:
  ForksDelayed();
  ForksDelayed(const ForksDelayed&) = delete;
  ForksDelayed& operator=(const ForksDelayed&) = delete;
  ~ForksDelayed();
};

// Makes a fork do its waiting before it tells the libraries that have been opened so far.
void precede_fork_handlers();

// Grows by one in the child of each fork.
int fork_count();

}  // namespace kiln
