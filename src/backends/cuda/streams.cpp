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
  device.order().join();
  const EventRef event = device.mark(nullptr);
  device.follow(stream, *event);
}

void wait_for_all_streams(Device& device) {
  const CurrentContext current(runtime(), device.native_handles().context);
  runtime().call(runtime().driver.wait_for_context);
}

}  // namespace kiln::cuda
