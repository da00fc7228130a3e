#include "io/image/tiff_file.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/error.h"
#include "io/image/codec.h"
#include "platform/native.h"

namespace kiln::io {
namespace {

using Stream = TiffFile::Stream;

// Before version 4.5 libtiff has only handlers for the whole process. Ours pass on what concerns
// its other users.
thread_local Stream* current = nullptr;
std::atomic<TIFFErrorHandler> other_error_handler = nullptr;
std::atomic<TIFFErrorHandler> other_warning_handler = nullptr;

void on_error(const char* module, const char* format, va_list arguments) {
  if (current == nullptr) {
    if (const TIFFErrorHandler other = other_error_handler) other(module, format, arguments);
  } else if (current->complaint[0] == '\0') {
    std::vsnprintf(current->complaint.data(), current->complaint.size(), format, arguments);
  }
}

// These tell of an unusual encoding that is decoded correctly.
bool is_harmless(std::string_view warning) {
  return std::ranges::any_of(
      std::array{"Old-style LZW", "old-style JPEG", "progressive mode", "strip size exceeds"},
      [&](const char* words) { return warning.find(words) != std::string_view::npos; });
}

void on_warning(const char* module, const char* format, va_list arguments) {
  if (current == nullptr) {
    if (const TIFFErrorHandler other = other_warning_handler) other(module, format, arguments);
  } else if (current->heeds_warnings && !is_harmless(format)) {
    on_error(module, format, arguments);
  }
}

// Another user may have set its own since the last time.
void install_handlers() {
  const TIFFErrorHandler errors = libtiff().TIFFSetErrorHandler(on_error);
  const TIFFErrorHandler warnings = libtiff().TIFFSetWarningHandler(on_warning);
  if (errors != on_error) other_error_handler = errors;
  if (warnings != on_warning) other_warning_handler = warnings;
}

tmsize_t read_bytes(thandle_t handle, void* to, tmsize_t wanted) {
  auto& stream = *static_cast<Stream*>(handle);
  if (stream.position >= stream.content.size()) return 0;
  const size_t count = stream.content.copy(static_cast<char*>(to), wanted, stream.position);
  stream.position += count;
  return static_cast<tmsize_t>(count);
}

tmsize_t write_bytes(thandle_t handle, void* from, tmsize_t count) try {
  auto& stream = *static_cast<Stream*>(handle);
  stream.written.resize(std::max<size_t>(stream.written.size(), stream.position + count));
  std::memcpy(&stream.written[stream.position], from, count);
  stream.content = stream.written;
  stream.position += count;
  return count;
} catch (const std::bad_alloc&) {
  return -1;
}

toff_t size_of_stream(thandle_t handle) { return static_cast<Stream*>(handle)->content.size(); }

toff_t seek(thandle_t handle, toff_t offset, int origin) {
  auto& stream = *static_cast<Stream*>(handle);
  if (origin == SEEK_CUR) offset += stream.position;
  if (origin == SEEK_END) offset += stream.content.size();
  return stream.position = offset;
}

}  // namespace

const Libtiff& libtiff() {
  static const auto* const instance = open_imports<Libtiff>(
      is_windows
          ? LibraryRequest{"libtiff", {"tiff.dll", "libtiff-6.dll"}, "Put its folder on PATH"}
          : LibraryRequest{"libtiff",
                           {"libtiff.so.6", "libtiff.so.5"},
                           "Install libtiff6 (libtiff5 on older systems)"});
  return *instance;
}

void open_tiff_library() { libtiff(); }

TiffFile::TiffFile(std::string_view content, const char* mode) : stream_{content} {
  install_handlers();
  current = &stream_;
  tiff_ = libtiff().TIFFClientOpen(
      "TIFF", mode, &stream_, read_bytes, write_bytes, seek, [](thandle_t) { return 0; },
      size_of_stream, nullptr, nullptr);
  if (tiff_ == nullptr) current = nullptr;
  if (tiff_ == nullptr) check(false);
  // A directory that opens has at worst a bad tag of no concern to the pixels.
  stream_.complaint = {};
  stream_.heeds_warnings = !content.empty();
}

TiffFile::~TiffFile() {
  libtiff().TIFFCleanup(tiff_);
  current = nullptr;
}

void TiffFile::check(bool succeeded) const {
  if (stream_.complaint[0] != '\0')
    fail(Error::runtime, "libtiff reports: {}", stream_.complaint.data());
  if (!succeeded) fail(Error::runtime, "the TIFF data is damaged or ends too soon");
}

std::string TiffFile::finish() {
  check(libtiff().TIFFFlush(tiff_) == 1);
  stream_.content = {};
  return std::move(stream_.written);
}

}  // namespace kiln::io
