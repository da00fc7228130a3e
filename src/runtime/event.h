// Events and transfers, as they pass between a device and its streams.
#pragma once

#include <memory>

#include "runtime/library_call.h"

namespace kiln {

// A CUDA stream or an OpenCL command queue, which works in order. Null is the device's own.
using NativeQueue = void*;

// A point in a queue.
struct Event {
  virtual ~Event() = default;
  virtual void wait() const = 0;
  virtual bool is_over() const = 0;
};

using EventRef = std::shared_ptr<const Event>;

struct Transfer {
  enum Kind { upload, download, copy };
  Kind kind;
  Address to, from;
  size_t bytes;
  bool is_asynchronous = false;  // Otherwise the host's memory is free once the call returns.

  // Of an upload or a download.
  std::byte* host() const { return (kind == upload ? from : to).pointer(); }
};

}  // namespace kiln
