#include "base/brief_mutex.h"

#include <chrono>
#include <thread>

namespace kiln {

// Only sleeping is sure to let a holder of lower priority run.
void BriefMutex::wait_and_lock() {
  constexpr int yields = 32;
  for (int turn = 0; is_locked_.load(std::memory_order_relaxed) ||
                     is_locked_.exchange(true, std::memory_order_acquire);
       turn = std::min(turn + 1, yields)) {
    turn < yields ? std::this_thread::yield()
                  : std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
}

}  // namespace kiln
