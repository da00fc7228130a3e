#include "base/shape.h"

#include <ranges>

#include "base/error.h"

namespace kiln {

void check_shape(const Shape& shape) {
  // Leaves room to count bytes and to round extents up without overflow.
  constexpr Index max_elements = Index{1} << 56;
  if (shape.size() > max_rank) {
    fail(Error::size, "dims {} has more than {} axes", shape, max_rank);
  }
  Index count = 1;
  for (const Index extent : shape) {
    if (extent < 0) fail(Error::size, "dims {} has a negative extent", shape);
    if (extent <= 1) continue;
    if (__builtin_mul_overflow(count, extent, &count) || count > max_elements) {
      fail(Error::size, "dims {} has more than 2^56 elements", shape);
    }
  }
}

Index checked_product(Index a, Index b) {
  Index product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail(Error::size, "{} times {} is too large", a, b);
  return product;
}

int first_long_axis(const Shape& shape) {
  const auto* found =
      std::find_if(shape.begin(), shape.end(), [](Index extent) { return extent > 1; });
  return found == shape.end() ? 0 : static_cast<int>(found - shape.begin());
}

Shape with_extent(Shape shape, int axis, Index extent) {
  shape[axis] = extent;
  return shape;
}

Shape collapsed(Shape shape, AxisSet axes) {
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (contains(axes, axis)) shape[axis] = 1;
  }
  return shape;
}

bool have_same_long_axes(const Shape& a, const Shape& b) {
  const auto is_long = std::views::filter([](Index extent) { return extent != 1; });
  return std::ranges::equal(a | is_long, b | is_long);
}

std::string describe(const Indices& indices) { return text("[{}]", joined(indices, " ")); }

}  // namespace kiln
