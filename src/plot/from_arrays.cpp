#include "plot/from_arrays.h"

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::plot {
namespace {

using ops::operator*;
using ops::operator+;

template <class Element>
void fill_coordinate(std::vector<Point>& points, size_t axis, const Array& array, DType type) {
  std::vector<Element> values(points.size());
  download(ops::cast(array, type), values.data());
  for (size_t at = 0; at < points.size(); ++at) points[at][axis] = bounded(values[at]);
}

// From 0 to 255, as f32. NaN becomes 0.
Array levels_of(const Array& image) {
  const auto clamped = [](Number x) -> Number { return select(x.real > 0, min(x.real, 255), 0); };
  const Array samples = ops::cast(image, DType::f32);
  return ops::elementwise(
      "level", DType::f32, clamped,
      is_integer(image.type()) ? samples : samples * ops::scalar_like(samples, 255));
}

// The mean of each square of this side. The edges are repeated to fill the last ones.
Array shrunk(const Array& image, Index side) {
  if (side == 1) return image;
  const Index down = std::min(side, image.size(0));
  const Index across = std::min(side, image.size(1));
  const Index height = ceil_div(image.size(0), down);
  const Index width = ceil_div(image.size(1), across);
  const Array padded = ops::pad(
      image, {0, 0, 0, 0}, {height * down - image.size(0), width * across - image.size(1), 0, 0},
      Border::clamp);
  const Array totals = ops::sum(reshape(padded, {down, height, across, width, image.size(2)}),
                                axis_bit(0) | axis_bit(2));
  return reshape(totals, {height, width, image.size(2), 1}) *
         ops::scalar_like(image, 1.0 / (down * across));
}

}  // namespace

std::vector<Point> points_of(std::span<const Array> coordinates) {
  std::vector<Point> points(coordinates[0].elements());
  for (size_t axis = 0; axis < coordinates.size(); ++axis) {
    const Array& array = coordinates[axis];
    if (array.type() != DType::f32 && size_of(array.type()) >= 4 &&
        array.device().target().has_doubles) {
      fill_coordinate<double>(points, axis, array, DType::f64);
    } else {
      fill_coordinate<float>(points, axis, array, DType::f32);
    }
  }
  return points;
}

std::vector<Point> bars_of(const Array& heights, Range range) {
  const std::vector<Point> tops = points_of({&heights, 1});
  const auto edge = [&](size_t bar) {
    return std::lerp(range.first, range.last, 1.0 * bar / tops.size());
  };
  std::vector<Point> corners;
  for (size_t bar = 0; bar < tops.size(); ++bar)
    corners.insert(corners.end(), {Point{edge(bar), 0}, Point{edge(bar + 1), tops[bar][0]}});
  return corners;
}

Image image_of(const Array& image, ColourMap map, Size room) {
  const Index side = std::max({Index{1}, image.size(0) / room.height, image.size(1) / room.width});
  const Array levels = shrunk(levels_of(image), side);
  const Array bytes = ops::cast(levels + ops::scalar_like(levels, 0.5), DType::u8);
  std::vector<unsigned char> planes(bytes.elements());
  download(ops::transpose(bytes), planes.data());

  Bitmap bitmap({static_cast<int>(bytes.size(1)), static_cast<int>(bytes.size(0))});
  const std::array<Colour, 256> colours = colours_of(map);
  const size_t count = bitmap.pixels.size();
  const Index channels = image.size(2);
  for (size_t at = 0; at < count; ++at) {
    const auto mapped = [&](int plane) { return colours[planes[plane * count + at]]; };
    // A colour map acts on each channel of a colour image by itself.
    const Colour colour = channels == 1
                              ? mapped(0)
                              : (mapped(0) & 0xff0000) | (mapped(1) & 0xff00) | (mapped(2) & 0xff);
    bitmap.pixels[at] =
        channels == 4 ? faded(opaque | colour, planes[3 * count + at]) : opaque | colour;
  }
  return {std::move(bitmap), 1.0 * image.size(1) / image.size(0)};
}

}  // namespace kiln::plot
