#include "base/interrupt.h"

#include <algorithm>
#include <atomic>
#include <thread>

namespace kiln {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Python's check takes its lock, which another thread may keep for 5 ms.
constexpr auto time_between_checks = 100ms;

std::atomic<void (*)()> interrupt_check = nullptr;

thread_local int holds = 0;

}  // namespace

InterruptsHeld::InterruptsHeld() { ++holds; }
InterruptsHeld::~InterruptsHeld() { --holds; }

void set_interrupt_check(void (*check)()) { interrupt_check = check; }
bool can_be_interrupted() { return interrupt_check.load(std::memory_order_relaxed) != nullptr; }

void check_for_interrupt() {
  if (!can_be_interrupted() || holds > 0) return;
  thread_local Clock::time_point last_check;
  const Clock::time_point now = Clock::now();
  if (now - last_check < time_between_checks) return;
  last_check = now;
  interrupt_check.load()();
}

void poll_until(const std::function<bool()>& is_done, std::chrono::milliseconds spin_time) {
  const Clock::time_point start = Clock::now();
  while (!is_done()) {
    check_for_interrupt();
    const Clock::duration waited = Clock::now() - start;
    if (waited >= spin_time)
      std::this_thread::sleep_for(std::clamp<Clock::duration>(waited / 64, 10us, 10ms));
  }
}

}  // namespace kiln
