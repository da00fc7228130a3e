// Image formats, on the host. Each library is opened at first use. Any damage is an error.
#pragma once

#include <string>
#include <vector>

#include "base/dtype.h"
#include "base/shape.h"

namespace kiln::ops {

// Rows from the top, with each pixel's channels together: grey, RGB or RGBA.
struct Picture {
  Index width = 0;
  Index height = 0;
  int channels = 0;
  DType type = DType::u8;  // Or u16.
  std::vector<unsigned char> samples;

  size_t row_bytes() const { return width * channels * size_of(type); }
  // Fails for an absurd size, before any memory is spent on it.
  void allocate();
};

void open_png_library();
Picture decode_png(const std::string& file);
std::string encode_png(const Picture& picture);

void open_jpeg_library();
Picture decode_jpeg(const std::string& file, bool as_grey);
std::string encode_jpeg(const Picture& picture);

}  // namespace kiln::ops
