// An image on the host, and the conversions that several formats share.
#pragma once

#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>

#include "base/dtype.h"
#include "base/shape.h"

namespace kiln::io {

// Fails for an absurd size.
void check_picture_size(Index width, Index height);
// Also fails if a file of so many bytes is too small for it. It is for decoders that fill memory
// for all that a header claims.
void check_picture_claim(Index width, Index height, size_t file_bytes, Index bands = 4);

// Rows from the top, with each pixel's channels together: grey, grey and alpha, RGB, RGBA, or bands
// of any meaning.
class Picture {
 public:
  // All zero. Memory is spent only as it is written, so a file that lies about its size costs none.
  Picture(Index width, Index height, int channels, DType type = DType::u8);

  Index pixels() const { return width * height; }
  Index row_samples() const { return width * channels; }
  size_t row_bytes() const { return row_samples() * size_of(type); }
  unsigned char* row(Index y) { return samples_.get() + y * row_bytes(); }
  const unsigned char* row(Index y) const { return samples_.get() + y * row_bytes(); }

  // These three are for u8 and u16.
  uint32_t white() const { return type == DType::u8 ? UINT8_MAX : UINT16_MAX; }
  uint32_t sample(Index position) const {
    if (type == DType::u8) return row(0)[position];
    uint16_t value = 0;
    std::memcpy(&value, row(0) + 2 * position, 2);
    return value;
  }
  void set_sample(Index position, uint16_t value) {
    if (type == DType::u8) {
      row(0)[position] = static_cast<unsigned char>(value);
    } else {
      std::memcpy(row(0) + 2 * position, &value, 2);
    }
  }

  // Fails unless the samples have one of the types that the format holds.
  void require_type(const char* format, std::initializer_list<DType> types) const;

  Index width;
  Index height;
  int channels;
  DType type;
  bool has_plain_bands = false;  // The second of two channels is not alpha.

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  std::unique_ptr<unsigned char, Free> samples_;
};

// A value on a scale up to `from`, moved to the nearest on a scale up to `to`.
constexpr uint64_t rescaled(uint64_t value, uint64_t from, uint64_t to) {
  return from == to ? value : (value * to + from / 2) / from;
}

// One of a row of samples that are packed from the high bit of each byte.
inline uint32_t packed_sample(const unsigned char* row, Index position, int bits) {
  if (bits == 8) return row[position];
  uint32_t value = 0;
  for (Index bit = position * bits; bit < (position + 1) * bits; ++bit)
    value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
  return value;
}

using PaletteEntry = std::array<unsigned char, 3>;
void check_palette_index(size_t index, size_t count);
// Looks up the first channel, and keeps a second as alpha. A palette of greys gives grey.
Picture through_palette(const Picture& indices, std::span<const PaletteEntry> palette);

// CMYK as RGB, with a fifth channel as alpha. If `is_inverted`, 0 stands for full ink.
Picture without_inks(const Picture& inks, bool is_inverted);

}  // namespace kiln::io
