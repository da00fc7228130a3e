#include "ops/signal/interpolate.h"

#include <numbers>

#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

using ir::Value;

int taps_of(Interpolation method) {
  return method <= Interpolation::lower ? 1 : method <= Interpolation::cosine ? 2 : 4;
}

// `fraction` is how far the position is past tap 0.
Array weights_of(Interpolation method, const Array& fraction, const Array& tap) {
  const Array one = scalar_like(fraction, 1);
  if (taps_of(method) == 2) {
    const Array share =
        method == Interpolation::linear
            ? fraction
            : (one - apply(ir::Op::cos, fraction * scalar_like(one, std::numbers::pi))) *
                  scalar_like(one, 0.5);
    return select(is_zero(tap), one - share, share);
  }
  const auto formula = [](Number past, Number which, Number tension) -> Number {
    const Value t = past.real;
    const Value rest = 1 - t;
    const Value rise = t * t * (3 - 2 * t);
    const Value leaving = tension.real * t * rest * rest;
    const Value arriving = tension.real * t * t * rest;
    return select(which.real < 1, select(which.real < 0, -leaving, 1 - rise + arriving),
                  select(which.real < 2, rise + leaving, -arriving));
  };
  return elementwise("hermite", fraction.type(), formula, fraction, tap,
                     scalar_like(one, method == Interpolation::cubic ? 1 : 0.5));
}

// The taps along axis 0, which lie in a window of neighbours that stays inside the array. So a
// device can load them together.
struct TapWindow {
  Index length;
  Array lead;  // Of tap 0, from the window's start. It may lie outside.
  Array fraction;
};

// `offsets` are those of the windows' starts.
Array blended(const Array& flat, const Array& offsets, const TapWindow& window,
              Interpolation method) {
  std::vector<Array> elements;
  for (Index at = 0; at < window.length; ++at) {
    // With a border, the distance is part of the kernel and not an argument.
    const Array shifted =
        view(flat, {flat.elements() - window.length + 1}, {AxisMap::from(0, at, 1, Border::clamp)});
    elements.push_back(gather(shifted, 0, offsets));
  }
  const int taps = taps_of(method);
  std::optional<Array> total;
  for (int tap = -(taps / 4); tap < taps - taps / 4; ++tap) {
    Array value = elements.front();
    for (Index at = 1; at < window.length; ++at) {
      value = select(less(window.lead, integer_like(window.lead, at - tap)), value, elements[at]);
    }
    const Array weight = weights_of(method, window.fraction, integer_like(window.lead, tap));
    const Array term = value * cast(weight, flat.type());
    total = total ? *total + term : term;
  }
  return *total;
}

}  // namespace

// The taps along each other axis lie along a further one, over which the result is a short sum.
Array interpolate(const Array& x, std::span<const Positions> positions, Interpolation method) {
  Device& device = x.device();
  const DType type = index_type(x.elements());
  const Strides strides = dense_strides(x.shape());
  const auto number = [&](Index value) {
    return constant(device, Scalar::of_integer(value, type), {});
  };
  const int taps = taps_of(method);
  Array offsets = number(0);
  std::optional<Array> weights;
  std::optional<TapWindow> window;
  AxisSet sampled = 0;
  int tap_axis = x.rank();
  for (const auto& [axis, along] : positions) {
    const Array whole =
        apply(method == Interpolation::nearest ? ir::Op::round : ir::Op::floor, along);
    // The cast saturates, so `at` is bounded before anything is added to it.
    const Array at = cast(whole, type);
    const auto clamped = [&](const Array& tap, Index last) {
      return minimum(maximum(at, number(0) - tap), number(last) - tap) + tap;
    };
    sampled |= axis_bit(axis);
    if (taps > 1 && axis == 0) {
      const Index length = std::min<Index>(taps, x.size(0));
      const Array start = clamped(number(-(taps / 4)), x.size(0) - length);
      window = {length, at - start, along - whole};
      offsets = offsets + start;
      continue;
    }
    Array tap = number(0);
    if (taps > 1) {
      tap = laid_along(iota(device, type, {taps}), tap_axis, tap_axis + 1) - number(taps / 4);
      const Array own = weights_of(method, along - whole, tap);
      weights = weights ? *weights * own : own;
      ++tap_axis;
    }
    offsets = offsets + clamped(tap, x.size(axis) - 1) * number(strides[axis]);
  }
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!contains(sampled, axis) && x.size(axis) > 1)
      offsets = offsets + coordinate(device, type, x.shape(), axis) * number(strides[axis]);
  }
  const Array flat = laid_along(x, 0, 1);
  const Array neighbours =
      window ? blended(flat, offsets, *window, method) : gather(flat, 0, offsets);
  if (!weights) return neighbours;
  const Array totals = sum(neighbours * cast(*weights, x.type()), every_axis << x.rank());
  return reshape(totals, {totals.shape().begin(), totals.shape().begin() + x.rank()});
}

}  // namespace kiln::ops
