#include "platform/exit.h"

#include <chrono>
#include <cstdlib>
#include <thread>

#include "base/error.h"
#include "platform/fork.h"

namespace kiln {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> is_ending = false;
std::atomic<int> in_progress = 0;
std::atomic<int> forks_when_counted = 0;
// A library may itself call exit.
thread_local int own_in_progress = 0;

// The main thread has called exit, and may still use what its handlers have not torn down.
std::atomic<bool> is_main_leaving = false;
thread_local bool is_leaving = false;

std::atomic<void (*)()> last_work = nullptr;

void wait_for_others() {
  if (forks_when_counted != fork_count()) return;
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  while (in_progress > own_in_progress && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(1ms);
}

void end() {
  if (!is_ending.exchange(true)) wait_for_others();
}

}  // namespace

ExitDelayed::ExitDelayed() {
  // The parent's other threads are not in a child.
  if (forks_when_counted.exchange(fork_count()) != fork_count()) in_progress = own_in_progress;
  ++in_progress;
  ++own_in_progress;
  is_too_late_ = is_ending || (is_main_leaving && !is_leaving);
}

ExitDelayed::~ExitDelayed() {
  --own_in_progress;
  --in_progress;
}

// Handlers run newest first.
void precede_exit_handlers() { std::atexit(end); }

void run_before_exit(void (*work)()) {
  last_work = work;
  std::atexit(work);
}

void begin_exit_of_main_thread() {
  if (const auto work = last_work.load()) work();
  is_main_leaving = is_leaving = true;
  wait_for_others();
}

Compiling::Compiling() {
  if (delayed_.is_too_late()) {
    fail(Error::runtime,
         "the process is ending, and the device's compiler may be gone, so no new kernel can be "
         "made. Do this work before main returns, or on the CPU back end");
  }
  precede_exit_handlers();
}

}  // namespace kiln
