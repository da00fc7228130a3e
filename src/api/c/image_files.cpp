#include <cmath>

#include "af/image.h"
#include "api/c/entry.h"
#include "api/c/handle_table.h"
#include "backends/registry.h"
#include "exec/evaluate.h"
#include "io/image/files.h"
#include "kiln/files.h"
#include "ops/data/arrange.h"
#include "ops/image/colour.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"
#include "platform/native.h"

namespace kiln::api {
namespace {

using ops::operator*;
using ops::operator/;

Array read_file_named(const char* filename, bool prefer_grey) {
  require_pointer(filename, "filename");
  return io::read_image(active_device(), path_of(filename), prefer_grey);
}

Array evaluated(Array image) {
  evaluate(image, "it was read from a file");
  return image;
}

// How many samples there are from `least` up to, but without, `limit`.
Array count_between(const Array& samples, double least, double limit) {
  const Array is_inside =
      ops::logical_and(ops::less_equal(ops::scalar_like(samples, least), samples),
                       ops::less(samples, ops::scalar_like(samples, limit)));
  return ops::sum(ops::cast(is_inside, DType::f32), every_axis);
}

// The samples tell whether the range is 0 to 1, 8 bits or, if allowed, 16 bits. A range is given up
// only for samples that the next one would not leave nearly black, and not for a few stray ones.
Array as_bytes(const Array& image, bool may_have_16_bits) {
  if (image.is_empty() || image.type() == DType::u8) return ops::cast(image, DType::u8);
  const Array samples = convert(image, DType::f32);
  const std::array counts = {count_between(samples, 1.0 / 255, 1),
                             count_between(samples, 2, INFINITY), count_between(samples, 1, 256),
                             count_between(samples, 1024, 65536)};
  evaluate(counts);
  std::array<double, counts.size()> found{};
  std::ranges::transform(counts, found.begin(),
                         [](const Array& count) { return first_element(count).value().real(); });
  const auto [fractions, past_fractions, bytes, past_bytes] = found;
  const auto fits = [&](double inside, double past) {
    return past == 0 || (image.type() != DType::u16 && past < inside && past <= 1 + inside / 100);
  };
  if (fits(fractions, past_fractions))
    return ops::cast(samples * ops::scalar_like(samples, 255), DType::u8);
  const bool has_16_bits = may_have_16_bits && !fits(bytes, past_bytes);
  return ops::cast(has_16_bits ? samples / ops::scalar_like(samples, 257) : samples, DType::u8);
}

io::ImageFormat to_format(af_image_format format) {
  switch (format) {
    case AF_FIF_BMP: return io::ImageFormat::bmp;
    case AF_FIF_JPEG: return io::ImageFormat::jpeg;
    case AF_FIF_PNG: return io::ImageFormat::png;
    case AF_FIF_PPM:
    case AF_FIF_PPMRAW: return io::ImageFormat::pnm;
    case AF_FIF_TIFF: return io::ImageFormat::tiff;
    default:
      fail(Error::not_supported,
           "format is {}, but must be AF_FIF_BMP, JPEG, PNG, PPM, PPMRAW or TIFF",
           static_cast<int>(format));
  }
}

HandleTable<std::string>& files_in_memory() {
  static auto* const table = new HandleTable<std::string>('I');
  return *table;
}

const std::string& file_in_memory(const void* handle) {
  require_pointer(handle, "ptr");
  return files_in_memory().at(handle, "ptr", "a handle from af_save_image_memory");
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_load_image(af_array* out, const char* filename, bool isColor) {
  return entry(out, [&] {
    const Array image = ops::cast(read_file_named(filename, !isColor), DType::f32);
    if (image.size(2) == 1) return evaluated(isColor ? ops::tile(image, {1, 1, 3, 1}) : image);
    if (isColor) return evaluated(image);
    return evaluated(image.size(2) == 2 ? ops::slice(image, 2, {0, 1})
                                        : ops::weighted_grey(image, {0.2989, 0.5870, 0.1140}));
  });
}

af_err af_load_image_native(af_array* out, const char* filename) {
  return entry(out, [&] { return evaluated(read_file_named(filename, false)); });
}

af_err af_save_image(const char* filename, af_array in) {
  return entry([&] {
    require_pointer(filename, "filename");
    io::write_image(path_of(filename), as_bytes(unwrap(in), true));
  });
}

af_err af_save_image_native(const char* filename, af_array in) {
  return entry([&] {
    require_pointer(filename, "filename");
    const Array image = unwrap(in);
    if (image.type() != DType::u8 && image.type() != DType::u16 && image.type() != DType::f32)
      fail(Error::type, "in is {}, but must be u8, u16 or f32", image);
    io::write_image(path_of(filename), image);
  });
}

af_err af_load_image_memory(af_array* out, const void* ptr) {
  return entry(out, [&] {
    const Array image = io::decode_image(active_device(), file_in_memory(ptr), false);
    return evaluated(ops::cast(image, DType::f32));
  });
}

af_err kiln_decode_image(af_array* out, const void* data, size_t bytes) {
  return entry(out, [&] {
    require_pointer(data, "data");
    if (bytes > PTRDIFF_MAX) fail(Error::argument, "bytes is {}, which no memory has", bytes);
    return evaluated(
        io::decode_image(active_device(), {static_cast<const char*>(data), bytes}, false));
  });
}

af_err af_save_image_memory(void** ptr, af_array in, af_image_format format) {
  return entry(ptr, [&] {
    return files_in_memory().add(io::encode_image(as_bytes(unwrap(in), false), to_format(format)));
  });
}

af_err af_delete_image_memory(void* ptr) {
  return entry([&] {
    file_in_memory(ptr);
    files_in_memory().remove(ptr);
  });
}

af_err af_is_image_io_available(bool* out) { return entry(out, io::has_image_libraries); }
