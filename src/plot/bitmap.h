// Pixels on the host, and positions among them. y grows downwards.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

namespace kiln::plot {

using Colour = uint32_t;  // 0xRRGGBB
inline constexpr uint32_t opaque = 0xff000000;

struct Size {
  int width = 0;
  int height = 0;

  bool operator==(const Size&) const = default;
};

struct Spot {
  double x = 0;
  double y = 0;

  Spot operator+(Spot other) const { return {x + other.x, y + other.y}; }
  Spot operator-(Spot other) const { return {x - other.x, y - other.y}; }
  Spot operator*(double factor) const { return {x * factor, y * factor}; }
  double length() const { return std::hypot(x, y); }
};

struct Box {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;

  double right() const { return left + width; }
  double bottom() const { return top + height; }
  Spot centre() const { return {left + width / 2, top + height / 2}; }
};

// Rows from the top. A pixel is 0xAARRGGBB, with its colour multiplied by its alpha.
struct Bitmap {
  explicit Bitmap(Size size, uint32_t pixel = 0)
      : size(size), pixels(static_cast<size_t>(size.width) * size.height, pixel) {}

  size_t position(int x, int y) const { return static_cast<size_t>(y) * size.width + x; }

  Size size;
  std::vector<uint32_t> pixels;
};

// All four bytes of a pixel, each multiplied by level / 255.
constexpr uint32_t faded(uint32_t pixel, uint32_t level) {
  const auto two_bytes = [&](uint32_t bytes) {
    const uint32_t products = (bytes & 0x00ff00ff) * level + 0x00800080;
    return (products + (products >> 8 & 0x00ff00ff)) >> 8 & 0x00ff00ff;
  };
  return two_bytes(pixel) | two_bytes(pixel >> 8) << 8;
}

}  // namespace kiln::plot
