#include "ops/reduce/reduce.h"

#include "graph/neutral.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/maths.h"

namespace kiln::ops {
namespace {

Array wide(const Array& x) { return cast(x, widened(x.type())); }

Array reduce_from(double neutral, Combine combine, const Array& x, AxisSet axes) {
  if (!x.is_empty()) return reduce(combine, x, axes);
  return constant(x.device(), Scalar::of(neutral, x.type()), collapsed(x.shape(), axes));
}

Array truths(const Array& x) { return cast(cast(x, DType::b8), DType::u32); }

// The shape with `axis` replaced by two, of these extents.
Shape split_axis(const Shape& shape, int axis, Index inner, Index outer) {
  std::vector<Index> extents(shape.begin(), shape.end());
  extents[axis] = inner;
  extents.insert(extents.begin() + axis + 1, outer);
  return {extents.data(), extents.data() + extents.size()};
}

}  // namespace

Array sum(const Array& x, AxisSet axes) { return reduce_from(0, Combine::sum, wide(x), axes); }
Array product(const Array& x, AxisSet axes) {
  return reduce_from(1, Combine::product, wide(x), axes);
}
Array all(const Array& x, AxisSet axes) {
  return cast(reduce_from(1, Combine::min, truths(x), axes), DType::b8);
}
Array any(const Array& x, AxisSet axes) {
  return cast(reduce_from(0, Combine::max, truths(x), axes), DType::b8);
}

Array extreme(Extreme which, const Array& x, AxisSet axes) {
  if (!is_complex(x.type())) {
    return cast(reduce(which == Extreme::least ? Combine::min : Combine::max, wide(x), axes),
                x.type());
  }
  Array result = x;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (contains(axes, axis) && x.size(axis) > 1)
      result = locate(which, result, axis, DType::u64).value;
  }
  return result;
}

Located locate(Extreme which, const Array& x, int axis, DType position_type) {
  const Combine combine =
      which == Extreme::least ? Combine::last_min_label : Combine::first_max_label;
  auto [best, position] =
      reduce_labelled(combine, is_complex(x.type()) ? magnitude(x) : wide(x),
                      coordinate(x.device(), position_type, x.shape(), axis), axis_bit(axis));
  // Where every element is NaN no label is taken, and the starting one may lie outside the axis.
  if (which == Extreme::greatest && is_floating(x.type())) {
    const Array zero = scalar_like(position, 0);
    position = select(equal(position, bit_not(zero)), zero, position);
  }
  return {is_complex(x.type()) ? gather(x, axis, position) : cast(best, x.type()), position};
}

// A long line is cut into pieces that run side by side, each starting from the total before it.
Array cumulative(Combine combine, const Array& x, int axis) {
  const Array values = wide(x);
  const Index length = x.size(axis);
  if (x.is_empty() || length == 1) return values;
  const bool is_contiguous = element_count(collapsed(x.shape(), every_axis << axis)) == 1;
  const Index piece = is_contiguous ? 4096 : 256;
  if (length <= 4 * piece) return scan(combine, values, axis, std::nullopt);

  const Index pieces = ceil_div(length, piece);
  const Indices nothing = Indices::filled(x.rank(), 0);
  // The padding only affects what is cut off again, and the last piece's total, which is unused.
  const Array padded =
      pad(values, nothing, with_extent(nothing, axis, pieces * piece - length), Border::zero);
  const Array cut = reshape(padded, split_axis(x.shape(), axis, piece, pieces));
  const Array through = cumulative(combine, reduce(combine, cut, axis_bit(axis)), axis + 1);
  const Array neutral = constant(x.device(), neutral_of(combine, values.type()),
                                 with_extent(through.shape(), axis + 1, 1));
  const std::array preceding = {neutral, slice(through, axis + 1, {0, pieces - 1})};
  const Array totals = scan(combine, cut, axis, join(preceding, axis + 1));
  return slice(reshape(totals, padded.shape()), axis, {0, length});
}

}  // namespace kiln::ops
