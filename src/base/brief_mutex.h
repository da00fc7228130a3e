// A mutex for work of a few hundred instructions. With no rival it costs one atomic operation,
// where the system's costs two and two calls.
#pragma once

#include <atomic>

namespace kiln {

class BriefMutex {
 public:
  void lock() {
    if (is_locked_.exchange(true, std::memory_order_acquire)) wait_and_lock();
  }
  void unlock() { is_locked_.store(false, std::memory_order_release); }

 private:
  void wait_and_lock();

  std::atomic<bool> is_locked_ = false;
};

}  // namespace kiln
