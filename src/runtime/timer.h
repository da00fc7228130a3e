// How long one piece of a device's work took, by the device's own clock where it has one.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

namespace kiln {

// In nanoseconds of the host's steady clock.
struct Interval {
  int64_t start, length;
};

int64_t nanoseconds_now();

struct Timer {
  virtual ~Timer() = default;
  // Nothing until the work is over. It does not wait.
  virtual std::optional<Interval> result() const = 0;

  std::atomic<int64_t> excluded = 0;  // What is counted elsewhere, such as loading a library.
};

using TimerRef = std::shared_ptr<Timer>;

// How much of this thread's time has been counted so far. Whatever contains it leaves that out.
int64_t& counted_time();

class HostTimer final : public Timer {
 public:
  // On the thread that did the work.
  void set(Interval interval) {
    counted_time() += interval.length - excluded;
    interval_ = interval;
    is_set_ = true;
  }
  std::optional<Interval> result() const override {
    return is_set_ ? std::optional(interval_) : std::nullopt;
  }

 private:
  Interval interval_{};
  std::atomic<bool> is_set_ = false;
};

}  // namespace kiln
