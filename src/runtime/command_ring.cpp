#include "runtime/command_ring.h"

#include <bit>
#include <chrono>

#include "base/interrupt.h"
#include "base/spinning.h"
#include "platform/exit.h"
#include "platform/system.h"

namespace kiln {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A burst is so many short launches, none of them long after the last.
constexpr int least_burst = 12;
constexpr auto longest_gap = 250us;
constexpr auto spin_time = 300us;
// So many commands are enough to find what repeats.
constexpr size_t longest_window = 128;

// The program's thread may be on the same core, and is writing what this one looks at.
void rest() {
  for (int turn = 0; turn < 40; ++turn) relax_processor();
}

}  // namespace

CommandRing::~CommandRing() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(sleeping_);
    is_closing_ = true;
  }
  woken_.notify_one();
  thread_.join();
}

bool CommandRing::is_in_burst(bool is_short) {
  static const bool has_spare_processor = usable_processors() > 1;
  const int64_t now = Clock::now().time_since_epoch().count();
  const Clock::duration gap(now - last_launch_.load(std::memory_order_relaxed));
  last_launch_.store(now, std::memory_order_relaxed);
  const int burst = gap < longest_gap ? burst_.load(std::memory_order_relaxed) + int{is_short} : 0;
  burst_.store(std::min(burst, least_burst), std::memory_order_relaxed);
  return has_spare_processor && burst >= least_burst;
}

template <class Fill>
void CommandRing::add(const Fill& fill) {
  if (is_asleep_) {
    const std::lock_guard lock(sleeping_);
    if (!thread_.joinable()) {
      precede_exit_handlers();
      thread_ = std::thread([this] { serve(); });
    }
  }
  for (std::unique_lock lock(adding_);; lock.lock()) {
    const size_t number = added_.load(std::memory_order_relaxed);
    if (number - submitted_.load(std::memory_order_acquire) < capacity && !is_stalled_) {
      fill(at(number));
      added_ = number + 1;
      break;
    }
    lock.unlock();
    submit_until(is_stalled_ ? number : number - capacity / 2);
  }
  if (!is_asleep_) return;
  const std::lock_guard lock(sleeping_);
  woken_.notify_one();
}

void CommandRing::launch(const Program& program, Index groups, std::span<const uint64_t> arguments,
                         bool may_wait, bool is_short, const TimerRef* timer) {
  if (may_wait && (is_in_burst(is_short) || !program.is_ready() || !is_empty())) {
    return add([&](Command& command) {
      command.arguments.assign(arguments.begin(), arguments.end());
      if (command.program.get() != &program) command.program = program.shared_from_this();
      command.groups = groups;
      if (timer != nullptr || command.timer) command.timer = timer != nullptr ? *timer : nullptr;
    });
  }
  submit_until(added_);
  program.complete();
  submitter_.submit(program, groups, arguments, timer != nullptr ? timer->get() : nullptr);
}

void CommandRing::call(std::function<void()> call, std::span<const uint64_t> memory,
                       bool may_wait) {
  if (may_wait && (is_in_burst(true) || !is_empty())) {
    return add([&](Command& command) {
      command.arguments.assign(memory.begin(), memory.end());
      command.program = nullptr;
      command.call = std::move(call);
    });
  }
  submit_until(added_);
  call();
}

void CommandRing::drain() {
  burst_.store(0, std::memory_order_relaxed);
  submit_until(added_);
}

// The thread that is submitting goes on, unless it has stalled or is asleep.
void CommandRing::submit_until(size_t end) {
  if (submitted_ >= end) return;
  ++waiters_;
  const auto leave = [](std::atomic<int>* waiters) { --*waiters; };
  const std::unique_ptr<std::atomic<int>, decltype(leave)> guard(&waiters_);
  poll_until(
      [&] {
        if (submitted_ < end && (is_stalled_ || is_asleep_)) {
          const std::lock_guard lock(submitting_);
          while (submitted_ < end && submit_some(true)) is_stalled_ = false;
        }
        return submitted_ >= end;
      },
      2ms);
  if (is_empty()) return;
  const std::lock_guard lock(sleeping_);
  woken_.notify_one();
}

// False if the first is still being compiled. `submitting_` is held.
bool CommandRing::submit_some(bool retries) {
  const size_t first = submitted_.load(std::memory_order_relaxed);
  const size_t end = std::min(added_.load(), first + longest_window);
  if (first == end) return false;
  const Command& command = at(first);
  size_t count = 0;
  if (!command.program) {
    command.call();
  } else {
    if (command.program->is_compiling()) return false;
    if (!retries && !command.program->is_ready()) throw std::runtime_error("it has failed");
    command.program->complete();
    window_.clear();
    for (size_t number = first; number < end; ++number) {
      if (!at(number).program || !at(number).program->is_ready() || at(number).timer) break;
      window_.push_back(&at(number));
    }
    if (!retries && !window_.empty()) count = submitter_.replay(window_);
    if (count == 0)
      submitter_.submit(*command.program, command.groups, command.arguments, command.timer.get());
  }
  submitted_ = first + std::max<size_t>(count, 1);
  return true;
}

void CommandRing::serve() noexcept {
  for (Clock::time_point last_work = Clock::now(); !is_closing_;) {
    if (is_empty() || is_stalled_) {
      rest();
      if (Clock::now() - last_work < spin_time) continue;
      std::unique_lock lock(sleeping_);
      is_asleep_ = true;
      woken_.wait(lock, [&] { return is_closing_ || !(is_empty() || is_stalled_); });
    }
    if (is_asleep_) is_asleep_ = false;
    bool is_compiling = false;
    {
      const ExitDelayed exit;
      const std::lock_guard lock(submitting_);
      try {
        if (exit.is_too_late()) throw std::runtime_error("the driver may be gone");
        // While the device has work, more can gather at no cost.
        const size_t waiting = added_ - submitted_;
        const bool gathers = waiting < longest_window && waiters_ == 0 && burst_ >= least_burst &&
                             Clock::now() - last_work < spin_time && submitter_.is_busy();
        if (gathers) {
          rest();
          continue;
        }
        const size_t end = submitted_ + (waiting < longest_window ? waiting : 1);
        while (submitted_ < end && !is_compiling) is_compiling = !submit_some(false);
      } catch (...) {
        is_stalled_ = !is_empty();
      }
    }
    if (is_compiling) std::this_thread::sleep_for(100us);
    last_work = Clock::now();
  }
}

bool CommandRing::mentions(const void* memory) {
  if (is_empty()) return false;
  const std::lock_guard lock(adding_);
  for (size_t number = submitted_; number < added_; ++number) {
    if (std::ranges::count(at(number).arguments, std::bit_cast<uint64_t>(memory)) > 0) return true;
  }
  return false;
}

}  // namespace kiln
