// Arrays' work on streams (runtime/stream.h).
#pragma once

#include "graph/array.h"
#include "runtime/stream.h"

namespace kiln {

// Work that has been asked for so far stays on the stream that was current then.
void enter_stream(StreamRef stream);
// It launches the work that is owed, and leaves even if that fails.
void leave_stream(const Stream& stream);
void finish(const Stream& stream);

// `owner` keeps the host's memory alive, and is let go once the transfer is over.
Array start_upload(const StreamRef& stream, DType type, const Shape& shape, const void* elements,
                   std::shared_ptr<void> owner = nullptr);
void start_download(const StreamRef& stream, const Array& array, void* elements,
                    std::shared_ptr<void> owner = nullptr);

}  // namespace kiln
