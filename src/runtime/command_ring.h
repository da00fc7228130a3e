// A device's commands, on their way to its driver.
//
// A command usually goes straight there. It waits here instead behind a kernel that is still being
// compiled, so that the program runs on and later kernels compile beside it. In a burst of small
// launches it waits too, for a thread that makes the driver's slow calls and replays what repeats.
//
// A command that fails stays first in line, and the next caller tries it again or gets its error.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "base/brief_mutex.h"
#include "base/shape.h"
#include "runtime/program_cache.h"
#include "runtime/timer.h"

namespace kiln {

struct Command {
  ProgramRef program;  // Null for a library's call.
  Index groups = 0;
  std::vector<uint64_t> arguments;  // For a call, the memory that it uses.
  std::function<void()> call;
  TimerRef timer;  // A launch that has one is not replayed.
};

using Commands = std::span<const Command* const>;

// What a back end does with commands.
class Submitter {
 public:
  // The program is complete.
  virtual void submit(const Program& program, Index groups, std::span<const uint64_t> arguments,
                      Timer* timer) = 0;
  // Submits some of the first of these launches as one, or none, and gives their number.
  virtual size_t replay(Commands launches) = 0;
  virtual bool is_busy() = 0;

 protected:
  ~Submitter() = default;
};

class CommandRing {
 public:
  explicit CommandRing(Submitter& submitter) : submitter_(submitter), ring_(capacity) {}
  CommandRing(const CommandRing&) = delete;
  CommandRing& operator=(const CommandRing&) = delete;
  ~CommandRing();

  // Unless it `may_wait`, the driver has it when these return. A short one may start a burst.
  void launch(const Program& program, Index groups, std::span<const uint64_t> arguments,
              bool may_wait, bool is_short, const TimerRef* timer = nullptr);
  // Repeating `call` must do no harm.
  void call(std::function<void()> call, std::span<const uint64_t> memory, bool may_wait);
  // Returns once the driver has every command so far.
  void drain();
  // Whether a command that is waiting has this among its arguments.
  bool mentions(const void* memory);

 private:
  static constexpr size_t capacity = 1024;

  bool is_empty() const { return submitted_.load() == added_.load(); }
  Command& at(size_t number) { return ring_[number % capacity]; }
  bool is_in_burst(bool is_short);
  template <class Fill>
  void add(const Fill& fill);
  void submit_until(size_t end);
  bool submit_some(bool retries);
  void serve() noexcept;

  Submitter& submitter_;
  std::vector<Command> ring_;

  alignas(64) BriefMutex adding_;
  std::atomic<int64_t> last_launch_ = 0;
  std::atomic<int> burst_ = 0;
  alignas(64) std::atomic<size_t> added_ = 0;
  alignas(64) std::atomic<size_t> submitted_ = 0;
  std::mutex submitting_;
  std::vector<const Command*> window_;

  alignas(64) std::atomic<bool> is_stalled_ = false;  // The thread leaves the first to a caller.
  std::atomic<int> waiters_ = 0;
  std::atomic<bool> is_asleep_ = true;
  std::atomic<bool> is_closing_ = false;
  std::mutex sleeping_;
  std::condition_variable woken_;
  std::thread thread_;
};

}  // namespace kiln
