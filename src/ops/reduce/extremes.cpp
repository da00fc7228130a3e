#include "ops/reduce/extremes.h"

#include <cmath>

#include "ops/data/create.h"
#include "ops/data/transposes.h"
#include "ops/derivation.h"
#include "ops/maths/maths.h"
#include "ops/sort/keys.h"

namespace kiln::ops {
namespace {

constexpr Index searched_piece = 8192;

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

// The first extreme lies in the first piece whose own is best, so only that piece is read twice.
Array position_by_pieces(Extreme which, const Array& x, int axis) {
  const DType type = position_type(x.size(axis));
  const int last = x.rank();
  std::vector<AxisMap> axes = same_axes(x.rank());
  axes[axis] = {0, {{{axis, 1}, {last, searched_piece}}}, Border::clamp};
  const Array pieces = view(x,
                            appended(with_extent(x.shape(), axis, searched_piece),
                                     ceil_div(x.size(axis), searched_piece)),
                            std::move(axes));
  const auto first_in = [&](const Array& part, int along) {
    return locate(Extreme::greatest, tying_keys_of(part, order_towards(which)), along, type)
        .position;
  };
  const Array best = first_in(extreme_or_nan(which, pieces, axis_bit(axis)), last);
  const Array position =
      best * integer_like(best, searched_piece) + first_in(gather(pieces, last, best), axis);
  return reshape(position, with_extent(x.shape(), axis, 1));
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
    if (x.size(axis) >= 16 * searched_piece && axis == first_long_axis(x.shape()) &&
        x.rank() < max_rank)
      return position_by_pieces(which, x, axis);
    const Array is_best = equal(x, extreme_or_nan(which, x, axis_bit(axis)));
    const Array positions = coordinate(x.device(), type, x.shape(), axis);
    return reduce(Combine::min,
                  select(logical_or(is_best, is_nan(x)), positions, integer_like(positions, -1)),
                  axis_bit(axis));
  }
  return locate(Extreme::greatest, tying_keys_of(x, order_towards(which)), axis, type).position;
}

}  // namespace kiln::ops
