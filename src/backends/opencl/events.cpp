#include "backends/opencl/events.h"

namespace kiln::opencl {

OpenClEvent::OpenClEvent(const Api& api, cl_command_queue queue) : api_(api) {
  check(api.clEnqueueMarker(queue, &handle_), "clEnqueueMarker");
  api.clFlush(queue);
}

OpenClEvent::~OpenClEvent() {
  if (!start_.is_lost()) api_.clReleaseEvent(handle_);
}

void OpenClEvent::wait() const {
  start_.require_alive("OpenCL");
  check(api_.clWaitForEvents(1, &handle_), "clWaitForEvents");
}

bool OpenClEvent::is_over() const {
  start_.require_alive("OpenCL");
  cl_int state = CL_COMPLETE;
  check(api_.clGetEventInfo(handle_, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                            nullptr),
        "clGetEventInfo");
  return state <= CL_COMPLETE;
}

int64_t OpenClEvent::time_of(cl_profiling_info stage) const {
  cl_ulong time = 0;
  check(api_.clGetEventProfilingInfo(handle_, stage, sizeof time, &time, nullptr),
        "clGetEventProfilingInfo");
  return static_cast<int64_t>(time);
}

std::optional<Interval> OpenClTimer::result() const {
  if (!last->is_over()) return std::nullopt;
  const int64_t start = first->time_of(CL_PROFILING_COMMAND_START);
  return Interval{queued_at + start - first->time_of(CL_PROFILING_COMMAND_QUEUED),
                  last->time_of(CL_PROFILING_COMMAND_END) - start};
}

}  // namespace kiln::opencl
