#include "kiln/stream.h"

#include "api/c/entry.h"
#include "api/c/handle_table.h"
#include "backends/registry.h"
#include "exec/streams.h"

namespace kiln::api {
namespace {

HandleTable<StreamRef>& streams() {
  static auto* const table = new HandleTable<StreamRef>('Q');
  return *table;
}

const StreamRef& stream_of(kiln_stream handle) {
  return streams().at(handle, "stream", "a stream");
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err kiln_create_stream(kiln_stream* out, void* native) {
  return entry(out,
               [&] { return streams().add(std::make_shared<Stream>(active_device(), native)); });
}

af_err kiln_release_stream(kiln_stream stream) {
  return entry([&] {
    if (stream == nullptr) return;
    if (is_entered(*stream_of(stream)))
      fail(Error::argument, "stream {} is in use: this thread has not left it", stream);
    streams().remove(stream);
  });
}

af_err kiln_enter_stream(kiln_stream stream) {
  return entry([&] { enter_stream(stream_of(stream)); });
}

af_err kiln_leave_stream(kiln_stream stream) {
  return entry([&] { leave_stream(*stream_of(stream)); });
}

af_err kiln_sync_stream(kiln_stream stream) {
  return entry([&] { finish(*stream_of(stream)); });
}

af_err kiln_get_native_stream(void** native, kiln_stream stream) {
  return entry(native, [&] { return stream_of(stream)->queue(); });
}

af_err kiln_start_upload(af_array* out, kiln_stream stream, const void* data, unsigned ndims,
                         const dim_t* dims, af_dtype type) {
  return entry(out, [&] {
    const Shape shape = to_shape(ndims, dims);
    if (element_count(shape) > 0) require_pointer(data, "data");
    return start_upload(stream_of(stream), to_dtype(type), shape, data);
  });
}

af_err kiln_start_download(void* data, kiln_stream stream, af_array in) {
  return entry([&] {
    const Array& array = held(in, "in").array();
    if (!array.is_empty()) require_pointer(data, "data");
    start_download(stream_of(stream), array, data);
  });
}
