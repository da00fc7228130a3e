#include "ops/reduce/extremes.h"

#include <cmath>

#include "ops/maths/maths.h"
#include "ops/sort/keys.h"

namespace kiln::ops {

Array extreme_or_nan(Extreme which, const Array& x, AxisSet axes) {
  const Array best = extreme(which, x, axes);
  if (!is_floating(x.type())) return best;
  return select(any(is_nan(x), axes), scalar_like(x, NAN), best);
}

// In either order NaN has the greatest key.
Array position_of_first(Extreme which, const Array& x, int axis) {
  const Order order = which == Extreme::greatest ? Order::ascending : Order::descending;
  const DType type = x.size(axis) < UINT32_MAX ? DType::u32 : DType::u64;
  return locate(Extreme::greatest, tying_keys_of(x, order), axis, type).position;
}

}  // namespace kiln::ops
