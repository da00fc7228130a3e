#include "ops/reduce/extremes.h"

#include <cmath>

#include "ops/data/create.h"
#include "ops/derivation.h"
#include "ops/maths/maths.h"
#include "ops/sort/keys.h"

namespace kiln::ops {
namespace {

// That in which it has the greatest key, after only NaN.
Order order_towards(Extreme which) {
  return which == Extreme::greatest ? Order::ascending : Order::descending;
}

DType position_type(Index count) { return count < UINT32_MAX ? DType::u32 : DType::u64; }

Array is_first(Extreme which, const Array& x, AxisSet axes) {
  const NoGradScope no_grad;
  const Shape row = collapsed(x.shape(), ~axes);
  const Array positions = iota(x.device(), position_type(element_count(row)), row);
  const Array keys = tying_keys_of(x, order_towards(which));
  return equal(positions, reduce_labelled(Combine::first_max_label, keys, positions, axes).second);
}

}  // namespace

Array extreme_or_nan(Extreme which, const Array& x, AxisSet axes) {
  if (!is_floating(x.type())) return extreme(which, x, axes);
  if (is_traced(x)) {
    Derivation step({&x});
    step.keep(x);
    return step.finish(extreme_or_nan(which, x, axes), [which, axes](Pullback& back) {
      const Array& g = back.cotangent;
      back.mask();
      back.add(0, select(is_first(which, back.kept(0), axes), g, scalar_like(g, 0)));
    });
  }
  const Order order = order_towards(which);
  return values_of(reduce(Combine::max, keys_of(x, order), axes), x.type(), order);
}

Array cumulative_or_nan(Combine combine, const Array& x, int axis, const Restarts& restarts) {
  Array totals = cumulative(combine, x, axis, restarts);
  if (!is_floating(x.type()) || combine == Combine::sum || combine == Combine::product)
    return totals;
  const Array has_nan = cumulative(Combine::max, is_nan(x), axis, restarts);
  return select(nonzero(has_nan), scalar_like(totals, NAN), totals);
}

Array position_of_first(Extreme which, const Array& x, int axis) {
  const NoGradScope no_grad;
  const DType type = position_type(x.size(axis));
  // On a CPU, two plain passes over memory take less time than one that carries positions.
  if (x.device().target().kind == TargetKind::cpu && x.node()->weight == 1 &&
      x.elements() >= 1 << 14) {
    const Array is_best = equal(x, extreme_or_nan(which, x, axis_bit(axis)));
    const Array positions = coordinate(x.device(), type, x.shape(), axis);
    return reduce(Combine::min,
                  select(logical_or(is_best, is_nan(x)), positions, integer_like(positions, -1)),
                  axis_bit(axis));
  }
  return locate(Extreme::greatest, tying_keys_of(x, order_towards(which)), axis, type).position;
}

}  // namespace kiln::ops
