#include "base/compiling.h"

#include <chrono>
#include <cstdlib>
#include <thread>

#include "base/error.h"
#include "base/fork.h"

namespace kiln {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> is_ending = false;
std::atomic<int> in_progress = 0;
std::atomic<int> forks_when_counted = 0;
// A compiler may itself call exit.
thread_local int own_in_progress = 0;

void end() {
  if (is_ending.exchange(true) || forks_when_counted != fork_count()) return;
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  while (in_progress > own_in_progress && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(1ms);
}

}  // namespace

Compiling::Compiling() {
  ++in_progress;
  if (is_ending) {
    --in_progress;
    fail(Error::runtime,
         "the process is ending, and the device's compiler may be gone, so no new kernel can be "
         "made. Do this work before main returns, or on the CPU back end");
  }
  ++own_in_progress;
  forks_when_counted = fork_count();
  std::atexit(end);
}

// Handlers run newest first, and a compiler may register more of its own at any use.
Compiling::~Compiling() {
  std::atexit(end);
  --own_in_progress;
  --in_progress;
}

bool Compiling::is_too_late() { return is_ending; }

}  // namespace kiln
