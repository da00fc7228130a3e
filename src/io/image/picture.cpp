#include "io/image/picture.h"

#include "base/error.h"

namespace kiln::io {

void check_picture_size(Index width, Index height) {
  constexpr Index most_pixels = Index{1} << 30;
  if (width < 1 || height < 1 || width > most_pixels / height) {
    fail(Error::size, "it is {} by {} pixels, but an image has from 1 to 2^30", width, height);
  }
}

void check_picture_claim(Index width, Index height, size_t file_bytes, Index bands) {
  check_picture_size(width, height);
  const Index most =
      ((1 << 25) + 4096 * static_cast<Index>(file_bytes)) / ceil_div(std::max<Index>(bands, 1), 4);
  if (width * height > most) {
    fail(Error::size, "it is {} by {} pixels, but a file of {} bytes may have at most {}", width,
         height, file_bytes, most);
  }
}

Picture::Picture(Index width, Index height, int channels, DType type)
    : width(width), height(height), channels(channels), type(type) {
  check_picture_size(width, height);
  if (pixels() * channels > Index{1} << 33) {
    fail(Error::size, "it has {} bands of {} by {} pixels, but an image has at most 2^33 samples",
         channels, width, height);
  }
  samples_.reset(static_cast<unsigned char*>(std::calloc(height, row_bytes())));
  if (!samples_) fail(Error::no_memory, "the host has no room for {} by {} pixels", width, height);
}

void Picture::require_type(const char* format, std::initializer_list<DType> types) const {
  if (std::ranges::count(types, type) > 0) return;
  fail(Error::type, "{} holds {} samples, not {}. TIFF holds u8, u16 and f32", format,
       joined(types, " or "), type);
}

void check_palette_index(size_t index, size_t count) {
  if (index >= count)
    fail(Error::runtime, "a pixel has colour {}, but the palette has {}", index, count);
}

Picture through_palette(const Picture& indices, std::span<const PaletteEntry> palette) {
  const auto is_grey = [](PaletteEntry entry) {
    return entry[0] == entry[1] && entry[1] == entry[2];
  };
  const int colours = std::ranges::all_of(palette, is_grey) ? 1 : 3;
  Picture picture(indices.width, indices.height, colours + indices.channels - 1);
  unsigned char* next = picture.row(0);
  for (Index first = 0; first < indices.pixels() * indices.channels; first += indices.channels) {
    const uint32_t index = indices.sample(first);
    check_palette_index(index, palette.size());
    next = std::copy_n(palette[index].begin(), colours, next);
    if (indices.channels == 2) *next++ = rescaled(indices.sample(first + 1), indices.white(), 255);
  }
  return picture;
}

Picture without_inks(const Picture& inks, bool is_inverted) {
  Picture picture(inks.width, inks.height, inks.channels - 1, inks.type);
  const uint32_t white = inks.white();
  const auto light = [&](Index position) {
    return is_inverted ? inks.sample(position) : white - inks.sample(position);
  };
  for (Index pixel = 0; pixel < inks.pixels(); ++pixel) {
    const Index from = pixel * inks.channels;
    const Index to = pixel * picture.channels;
    for (int channel = 0; channel < 3; ++channel)
      picture.set_sample(to + channel, rescaled(light(from + channel), white, light(from + 3)));
    if (picture.channels == 4) picture.set_sample(to + 3, inks.sample(from + 4));
  }
  return picture;
}

}  // namespace kiln::io
