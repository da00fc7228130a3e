// Lets a front end stop long work, as Python does at Ctrl-C. To the engine that is a failed launch.
#pragma once

#include <chrono>
#include <functional>

namespace kiln {

// It throws to stop the thread's work. It is called with no lock held, and may call Kiln.
void set_interrupt_check(void (*check)());
bool can_be_interrupted();

// Runs that check, if this thread has not done so lately.
void check_for_interrupt();

// While one lives, its thread does not check.
class InterruptsHeld {
 public:
  InterruptsHeld();
  InterruptsHeld(const InterruptsHeld&) = delete;
  InterruptsHeld& operator=(const InterruptsHeld&) = delete;
  ~InterruptsHeld();
};

// Asks until the answer is yes, and checks for interrupts meanwhile. After `spin_time` it sleeps
// between asking.
void poll_until(const std::function<bool()>& is_done, std::chrono::milliseconds spin_time);

}  // namespace kiln
