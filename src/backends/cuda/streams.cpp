#include "backends/cuda/streams.h"

#include "backends/cuda/context.h"

namespace kiln::cuda {
namespace {

const Runtime& runtime() {
  static const auto* const instance = new Runtime(Runtime::open());
  return *instance;
}

}  // namespace

void make_stream_follow(Device& device, void* stream) {
  const Driver& driver = runtime().driver;
  const NativeHandles own = device.native_handles();
  const CurrentContext current(runtime(), own.context);
  void* event = nullptr;
  runtime().call(driver.create_event, &event, Driver::event_without_timing);
  // The driver keeps an event for as long as a stream waits for it.
  const auto destroy = [&](void* handle) { driver.destroy_event(handle); };
  const std::unique_ptr<void, decltype(destroy)> guard(event, destroy);
  runtime().call(driver.record_event, event, own.queue);
  runtime().call(driver.queue_wait, stream, event, 0U);
}

void wait_for_all_streams(Device& device) {
  const CurrentContext current(runtime(), device.native_handles().context);
  runtime().call(runtime().driver.wait_for_context);
}

}  // namespace kiln::cuda
