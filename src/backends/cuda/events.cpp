#include "backends/cuda/events.h"

namespace kiln::cuda {

CudaEvent::CudaEvent(const Runtime& runtime, bool has_time) : runtime_(runtime) {
  runtime.call(runtime.driver.create_event, &handle_, has_time ? 0U : Driver::event_without_timing);
}

// The driver keeps it for as long as a stream needs it.
CudaEvent::~CudaEvent() {
  if (!runtime_.start.is_lost()) runtime_.driver.destroy_event(handle_);
}

void CudaEvent::record(void* stream) const {
  runtime_.call(runtime_.driver.record_event, handle_, stream);
}

void CudaEvent::wait() const { runtime_.call(runtime_.driver.wait_for_event, handle_); }

bool CudaEvent::is_over() const {
  runtime_.start.require_alive("CUDA");
  const int status = runtime_.driver.query_event(handle_);
  if (status != Driver::not_ready) runtime_.check(status, runtime_.driver.query_event.name());
  return status == 0;
}

int64_t CudaEvent::nanoseconds_since(const CudaEvent& earlier) const {
  float milliseconds = 0;
  runtime_.call(runtime_.driver.elapsed_time, &milliseconds, earlier.handle_, handle_);
  return static_cast<int64_t>(1e6 * milliseconds);
}

ClockReading::ClockReading(const Runtime& runtime, void* stream) : event(runtime, true) {
  event.record(stream);
  event.wait();
  host_time = nanoseconds_now();
}

void CudaTimer::stop(void* stream) {
  end_.record(stream);
  is_stopped_ = true;
}

std::optional<Interval> CudaTimer::result() const {
  if (!is_stopped_ || !end_.is_over()) return std::nullopt;
  return Interval{reading_->host_time + start_.nanoseconds_since(reading_->event),
                  end_.nanoseconds_since(start_)};
}

}  // namespace kiln::cuda
