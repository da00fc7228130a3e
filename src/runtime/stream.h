// A queue of work beside a device's own. A thread's launches and transfers go to the stream that it
// has entered last, and stream_order.h keeps them in order.
#pragma once

#include "runtime/event.h"

namespace kiln {

class Device;

class Stream {
 public:
  // Unless `native` is null, it is the program's own queue, and must outlive this.
  Stream(Device& device, NativeQueue native);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  // It waits for its work.
  ~Stream();

  Device& device() const { return device_; }
  // Null if the device has only one.
  NativeQueue queue() const { return queue_; }

 private:
  Device& device_;
  NativeQueue queue_ = nullptr;
};

using StreamRef = std::shared_ptr<const Stream>;

void push_stream(StreamRef stream);
// It fails unless that is the one that the thread entered last.
void require_innermost(const Stream& stream);
void pop_stream();
bool is_entered(const Stream& stream);
// The queue to which this thread's work on the device goes.
NativeQueue current_queue(const Device& device);

}  // namespace kiln
