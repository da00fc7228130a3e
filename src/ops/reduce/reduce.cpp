#include "ops/reduce/reduce.h"

#include <cmath>

#include "ops/data/create.h"
#include "ops/maths/maths.h"

namespace kiln::ops {
namespace {

Array wide(const Array& x) { return cast(x, widened(x.type())); }

Array reduce_from(double neutral, Combine combine, const Array& x, AxisSet axes) {
  if (!x.is_empty()) return reduce(combine, x, axes);
  return constant(x.device(), Scalar::of(neutral, x.type()), collapsed(x.shape(), axes));
}

Array truths(const Array& x) { return cast(nonzero(x), DType::u32); }

// A total of b8 counts each true element as 1.
Array terms(const Array& x) { return x.type() == DType::b8 ? truths(x) : wide(x); }

}  // namespace

Array sum(const Array& x, AxisSet axes) { return reduce_from(0, Combine::sum, terms(x), axes); }
Array product(const Array& x, AxisSet axes) {
  return reduce_from(1, Combine::product, terms(x), axes);
}
Array all(const Array& x, AxisSet axes) {
  return cast(reduce_from(1, Combine::min, truths(x), axes), DType::b8);
}
Array any(const Array& x, AxisSet axes) {
  return cast(reduce_from(0, Combine::max, truths(x), axes), DType::b8);
}

Array extreme(Extreme which, const Array& x, AxisSet axes) {
  if (!is_complex(x.type())) {
    return narrowed(reduce(which == Extreme::least ? Combine::min : Combine::max, wide(x), axes),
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
  return {is_complex(x.type()) ? gather(x, axis, position) : narrowed(best, x.type()), position};
}

Located locate_among_first(Extreme which, const Array& x, int axis, const Array& lengths) {
  const Array is_counted = less(coordinate(x.device(), lengths.type(), x.shape(), axis), lengths);
  const Scalar worst = is_floating(x.type())     ? Scalar::of(NAN, x.type())
                       : which == Extreme::least ? Scalar::highest(x.type())
                                                 : Scalar::lowest(x.type());
  return locate(which, select(is_counted, x, constant(x.device(), worst, {})), axis,
                lengths.type());
}

}  // namespace kiln::ops
