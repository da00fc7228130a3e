#include "runtime/stream.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "base/own_of_thread.h"
#include "runtime/device.h"

namespace kiln {
namespace {

struct EnteredStreams {
  std::vector<StreamRef> innermost_last;
};

std::vector<StreamRef>& entered() { return own_of_thread<EnteredStreams>().innermost_last; }

}  // namespace

Stream::Stream(Device& device, NativeQueue native) : device_(device) {
  std::shared_ptr<void> queue = device.open_queue(native);
  if (!queue && native != nullptr)
    fail(Error::argument, "native is {}, but {} has no streams of its own", native, device);
  queue_ = queue.get();
  if (queue) device.order().add(std::move(queue));
}

// A device that has failed or gone says so at its next use.
Stream::~Stream() {
  if (queue_ == nullptr) return;
  const InterruptsHeld held;
  try {
    device_.wait(queue_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
  try {
    device_.order().remove(queue_);
  } catch (const std::exception&) {
    device_.order().join_soon();
  }
}

void push_stream(StreamRef stream) { entered().push_back(std::move(stream)); }

void require_innermost(const Stream& stream) {
  if (entered().empty() || entered().back().get() != &stream)
    fail(Error::argument, "stream is not the one that this thread entered last");
}

void pop_stream() { entered().pop_back(); }

bool is_entered(const Stream& stream) {
  return std::ranges::count(entered(), &stream, [](const StreamRef& each) { return each.get(); }) >
         0;
}

NativeQueue current_queue(const Device& device) {
  if (!device.order().is_needed()) return nullptr;
  const std::vector<StreamRef>& streams = entered();
  const auto found = std::find_if(streams.rbegin(), streams.rend(), [&](const StreamRef& each) {
    return &each->device() == &device;
  });
  return found == streams.rend() ? nullptr : (*found)->queue();
}

}  // namespace kiln
