// Points in CUDA's streams, and the time between two of them.
#pragma once

#include "backends/cuda/driver.h"
#include "runtime/event.h"
#include "runtime/timer.h"

namespace kiln::cuda {

// Its context is current whenever it is made or recorded.
class CudaEvent final : public Event {
 public:
  CudaEvent(const Runtime& runtime, bool has_time);
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;
  ~CudaEvent() override;

  void record(void* stream) const;
  void wait() const override;
  bool is_over() const override;
  // Both are over.
  int64_t nanoseconds_since(const CudaEvent& earlier) const;
  void* handle() const { return handle_; }

 private:
  const Runtime& runtime_;
  void* handle_ = nullptr;
};

// One moment, on the GPU's clock and the host's.
struct ClockReading {
  // It waits for that stream.
  ClockReading(const Runtime& runtime, void* stream);

  CudaEvent event;
  int64_t host_time;
};

class CudaTimer final : public Timer {
 public:
  CudaTimer(const Runtime& runtime, std::shared_ptr<const ClockReading> reading)
      : reading_(std::move(reading)), start_(runtime, true), end_(runtime, true) {}

  void start(void* stream) { start_.record(stream); }
  void stop(void* stream);
  std::optional<Interval> result() const override;

 private:
  std::shared_ptr<const ClockReading> reading_;
  CudaEvent start_, end_;
  std::atomic<bool> is_stopped_ = false;
};

}  // namespace kiln::cuda
