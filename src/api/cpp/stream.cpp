#include <utility>

#include "api/cpp/calls.h"

namespace kiln {

stream::stream(void* native) : handle_(af::calls::fetch(kiln_create_stream, native)) {}
stream::stream(stream&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
stream::~stream() { kiln_release_stream(handle_); }

stream& stream::operator=(stream&& other) noexcept {
  std::swap(handle_, other.handle_);
  return *this;
}

af::array stream::upload(const af::dim4& dims, const void* data, af::dtype type) const {
  return af::calls::make(kiln_start_upload, handle_, data, 4U, dims.get(), type);
}

void stream::download(const af::array& in, void* data) const {
  af::calls::call(kiln_start_download, data, handle_, in);
}

void stream::sync() const { af::calls::call(kiln_sync_stream, handle_); }
void* stream::native() const { return af::calls::fetch(kiln_get_native_stream, handle_); }

on_stream::on_stream(const stream& chosen) : handle_(chosen.get()) {
  af::calls::call(kiln_enter_stream, handle_);
}

// Work that could not be launched stays lazy, and fails where it is needed.
on_stream::~on_stream() { kiln_leave_stream(handle_); }

}  // namespace kiln
