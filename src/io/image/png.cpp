#include <png.h>

#include <cstring>
#include <memory>

#include "base/error.h"
#include "io/image/codec.h"
#include "loader/library.h"
#include "platform/native.h"

namespace kiln::io {
namespace {

struct Libpng {
  Library library;
  KILN_IMPORT(png_create_read_struct);
  KILN_IMPORT(png_create_write_struct);
  KILN_IMPORT(png_create_info_struct);
  KILN_IMPORT(png_destroy_read_struct);
  KILN_IMPORT(png_destroy_write_struct);
  KILN_IMPORT(png_set_read_fn);
  KILN_IMPORT(png_set_write_fn);
  KILN_IMPORT(png_get_io_ptr);
  KILN_IMPORT(png_set_crc_action);
  KILN_IMPORT(png_set_keep_unknown_chunks);
  KILN_IMPORT(png_set_chunk_malloc_max);
  KILN_IMPORT(png_read_info);
  KILN_IMPORT(png_set_user_limits);
  KILN_IMPORT(png_set_expand);
  KILN_IMPORT(png_set_packing);
  KILN_IMPORT(png_get_PLTE);
  KILN_IMPORT(png_get_tRNS);
  KILN_IMPORT(png_set_swap);
  KILN_IMPORT(png_set_interlace_handling);
  KILN_IMPORT(png_read_update_info);
  KILN_IMPORT(png_get_color_type);
  KILN_IMPORT(png_get_image_width);
  KILN_IMPORT(png_get_image_height);
  KILN_IMPORT(png_get_rowbytes);
  KILN_IMPORT(png_get_channels);
  KILN_IMPORT(png_get_bit_depth);
  KILN_IMPORT(png_read_row);
  KILN_IMPORT(png_set_IHDR);
  KILN_IMPORT(png_write_info);
  KILN_IMPORT(png_write_row);
  KILN_IMPORT(png_write_end);
  KILN_IMPORT(png_get_libpng_ver);

  std::string release() const { return png_get_libpng_ver(nullptr); }
};

const Libpng& libpng() {
  static const auto* const instance = open_imports<Libpng>(
      is_windows ? LibraryRequest{"libpng", {"libpng16.dll"}, "Copy it from Kiln's lib folder"}
                 : LibraryRequest{"libpng", {"libpng16.so.16"}, "Install libpng16-16"});
  return *instance;
}

[[noreturn]] void on_error(png_structp /*png*/, png_const_charp message) {
  fail(Error::runtime, "libpng reports: {}", message);
}

// What libpng only warns of, such as an odd colour profile, leaves the samples as they are.
// Transparency is the one optional chunk that is part of them.
void on_warning(png_structp png, png_const_charp message) {
  if (std::string_view(message) == "tRNS: CRC error") on_error(png, message);
}

void read_bytes(png_structp png, png_bytep to, size_t count) {
  auto& rest = *static_cast<std::string_view*>(libpng().png_get_io_ptr(png));
  if (count > rest.size()) fail(Error::runtime, "the PNG data ends too soon");
  std::memcpy(to, rest.data(), count);
  rest.remove_prefix(count);
}

void write_bytes(png_structp png, png_bytep from, size_t count) {
  static_cast<std::string*>(libpng().png_get_io_ptr(png))
      ->append(reinterpret_cast<const char*>(from), count);
}

// libpng's own lookup paints an index beyond the palette black.
Picture coloured(const Picture& indices, png_structp png, png_infop info) {
  png_colorp colours = nullptr;
  png_bytep alphas = nullptr;
  int colour_count = 0;
  int alpha_count = 0;
  libpng().png_get_PLTE(png, info, &colours, &colour_count);
  libpng().png_get_tRNS(png, info, &alphas, &alpha_count, nullptr);
  Picture picture(indices.width, indices.height, alpha_count > 0 ? 4 : 3);
  unsigned char* next = picture.row(0);
  for (const int index : std::span(indices.row(0), indices.pixels())) {
    check_palette_index(index, colour_count);
    *next++ = colours[index].red;
    *next++ = colours[index].green;
    *next++ = colours[index].blue;
    if (alpha_count > 0) *next++ = index < alpha_count ? alphas[index] : 255;
  }
  return picture;
}

}  // namespace

void open_png_library() { libpng(); }

Picture decode_png(std::string_view file) {
  const Libpng& api = libpng();
  png_infop info = nullptr;
  const auto destroy = [&](png_structp png) { api.png_destroy_read_struct(&png, &info, nullptr); };
  const std::unique_ptr<png_struct, decltype(destroy)> owner(
      api.png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning), destroy);
  png_structp png = owner.get();
  info = api.png_create_info_struct(png);
  if (info == nullptr) throw std::bad_alloc();
  api.png_set_read_fn(png, &file, read_bytes);
  api.png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_WARN_DISCARD);
  // The other optional chunks are skipped, whatever their size.
  api.png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  api.png_set_chunk_malloc_max(png, 0);
  api.png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  api.png_read_info(png, info);
  check_picture_size(api.png_get_image_width(png, info), api.png_get_image_height(png, info));
  // libpng would fill rows of any stated size. Deflate shrinks data at most 1032 times.
  if (api.png_get_rowbytes(png, info) * api.png_get_image_height(png, info) / 1032 > file.size())
    fail(Error::runtime, "the PNG data ends too soon");
  const bool has_palette = api.png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
  (has_palette ? api.png_set_packing : api.png_set_expand)(png);
  api.png_set_swap(png);
  const int passes = api.png_set_interlace_handling(png);
  api.png_read_update_info(png, info);

  Picture picture(api.png_get_image_width(png, info), api.png_get_image_height(png, info),
                  api.png_get_channels(png, info),
                  api.png_get_bit_depth(png, info) == 16 ? DType::u16 : DType::u8);
  // The last row brings the pixels' last checksum, so what follows them is not read.
  for (int pass = 0; pass < passes; ++pass) {
    for (Index y = 0; y < picture.height; ++y) api.png_read_row(png, picture.row(y), nullptr);
  }
  if (has_palette) return coloured(picture, png, info);
  return picture;
}

std::string encode_png(const Picture& picture) {
  picture.require_type("PNG", {DType::u8, DType::u16});
  const Libpng& api = libpng();
  png_infop info = nullptr;
  const auto destroy = [&](png_structp png) { api.png_destroy_write_struct(&png, &info); };
  const std::unique_ptr<png_struct, decltype(destroy)> owner(
      api.png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning), destroy);
  png_structp png = owner.get();
  info = api.png_create_info_struct(png);
  if (info == nullptr) throw std::bad_alloc();
  std::string file;
  api.png_set_write_fn(png, &file, write_bytes, [](png_structp /*png*/) {});
  const int colour = picture.channels == 1   ? PNG_COLOR_TYPE_GRAY
                     : picture.channels == 3 ? PNG_COLOR_TYPE_RGB
                                             : PNG_COLOR_TYPE_RGBA;
  api.png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  api.png_set_IHDR(png, info, picture.width, picture.height, 8 * size_of(picture.type), colour,
                   PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  api.png_write_info(png, info);
  api.png_set_swap(png);
  for (Index row = 0; row < picture.height; ++row) api.png_write_row(png, picture.row(row));
  api.png_write_end(png, nullptr);
  return file;
}

}  // namespace kiln::io
