#include "exec/streams.h"

#include "exec/evaluate.h"
#include "exec/queue.h"
#include "exec/tracing.h"

namespace kiln {
namespace {

struct PopStream {
  void operator()(const Stream* /*innermost*/) const { pop_stream(); }
};
using EnteredStream = std::unique_ptr<const Stream, PopStream>;

}  // namespace

void enter_stream(StreamRef stream) {
  flush_queue(stream->device());
  push_stream(std::move(stream));
}

void leave_stream(const Stream& stream) {
  require_innermost(stream);
  const EnteredStream entered(&stream);
  launch_owed_work(stream.device());
}

void finish(const Stream& stream) {
  flush_queue(stream.device());
  stream.device().synchronize(stream.queue());
}

Array start_upload(const StreamRef& stream, DType type, const Shape& shape, const void* elements,
                   std::shared_ptr<void> owner) {
  enter_stream(stream);
  const EnteredStream entered(stream.get());
  Array array = allocate(stream->device(), type, shape);
  if (array.is_empty()) return array;
  array.device().start_transfer({Transfer::upload,
                                 layout_of(array).address(type),
                                 {const_cast<void*>(elements)},
                                 static_cast<size_t>(array.node()->bytes())},
                                std::move(owner));
  return array;
}

void start_download(const StreamRef& stream, const Array& array, void* elements,
                    std::shared_ptr<void> owner) {
  if (&array.device() != &stream->device()) {
    fail(Error::device, "{} is on {}, but the stream is on {}", array, array.device(),
         stream->device());
  }
  require_readable(array);
  if (array.is_empty()) return;
  enter_stream(stream);
  const EnteredStream entered(stream.get());
  const Layout layout = dense_layout_of(array);
  array.device().start_transfer({Transfer::download,
                                 {elements},
                                 layout.address(array.type()),
                                 static_cast<size_t>(array.node()->bytes())},
                                std::move(owner));
}

}  // namespace kiln
