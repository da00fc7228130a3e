// Points in OpenCL's queues, and the time between two of them.
#pragma once

#include "backends/opencl/api.h"
#include "runtime/driver_start.h"
#include "runtime/event.h"
#include "runtime/timer.h"

namespace kiln::opencl {

class OpenClEvent final : public Event {
 public:
  // After the queue's work so far.
  OpenClEvent(const Api& api, cl_command_queue queue);
  // It takes over the reference.
  OpenClEvent(const Api& api, cl_event handle) : api_(api), handle_(handle) {}
  OpenClEvent(const OpenClEvent&) = delete;
  OpenClEvent& operator=(const OpenClEvent&) = delete;
  ~OpenClEvent() override;

  void wait() const override;
  bool is_over() const override;
  // In nanoseconds of the device's clock. It is over, and its queue keeps times.
  int64_t time_of(cl_profiling_info stage) const;
  const cl_event* handle() const { return &handle_; }

 private:
  DriverStart start_;
  const Api& api_;
  cl_event handle_ = nullptr;
};

struct OpenClTimer final : Timer {
  std::optional<Interval> result() const override;

  // These are set before anything asks for the result, and may be one event.
  std::shared_ptr<const OpenClEvent> first, last;
  int64_t queued_at = 0;  // The first, by the host's clock.
};

}  // namespace kiln::opencl
