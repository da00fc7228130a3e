#include "ops/reduce/extremes.h"

#include <cmath>

#include "graph/tracing.h"
#include "ops/maths/maths.h"
#include "ops/sort/keys.h"

namespace kiln::ops {
namespace {

// That in which it has the greatest key, after only NaN.
Order order_towards(Extreme which) {
  return which == Extreme::greatest ? Order::ascending : Order::descending;
}

}  // namespace

Array extreme_or_nan(Extreme which, const Array& x, AxisSet axes) {
  if (!is_floating(x.type())) return extreme(which, x, axes);
  // Keys need only one reduction, but have no derivative.
  if (is_traced(x))
    return select(any(is_nan(x), axes), scalar_like(x, NAN), extreme(which, x, axes));
  const Order order = order_towards(which);
  return values_of(reduce(Combine::max, keys_of(x, order), axes), x.type(), order);
}

Array position_of_first(Extreme which, const Array& x, int axis) {
  const DType type = x.size(axis) < UINT32_MAX ? DType::u32 : DType::u64;
  return locate(Extreme::greatest, tying_keys_of(x, order_towards(which)), axis, type).position;
}

}  // namespace kiln::ops
