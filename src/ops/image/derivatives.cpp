#include "ops/image/derivatives.h"

#include "ops/data/create.h"
#include "ops/data/transposes.h"
#include "ops/maths/maths.h"
#include "ops/maths/variants.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops::traced {

Array unwrap(const Array& images, const Patches& patches) {
  Derivation step({&images});
  const std::array extents = {images.size(0), images.size(1)};
  return step.finish(ops::unwrap(images, patches), [extents, patches](Pullback& back) {
    back.mask();
    back.add(0, ops::wrap(back.cotangent, extents, patches));
  });
}

Array wrap(const Array& columns, const std::array<Index, 2>& extents, const Patches& patches) {
  Derivation step({&columns});
  return step.finish(ops::wrap(columns, extents, patches),
                     [patches, shape = columns.shape()](Pullback& back) {
                       back.add(0, reshape(ops::unwrap(back.cotangent, patches), shape));
                     });
}

// The kernel's value, with the derivative of the same mean over a view of every window.
Array bilateral(const Array& x, DType type, Index radius, double spatial_sigma,
                double value_sigma) {
  const Array own = cast(x, widened(type));
  const int down = own.rank();
  const Shape shape = appended(appended(own.shape(), 2 * radius + 1), 2 * radius + 1);
  std::vector<AxisMap> axes = same_axes(own.rank());
  for (const int axis : {0, 1})
    axes[axis] = {-radius, {{{axis, 1}, {down + axis, 1}}}, Border::clamp};
  const auto in_units = [&](const Array& distance, double sigma) {
    const Array ratio = distance * scalar_like(own, std::min(1 / sigma, 1e19));
    return ratio * ratio;
  };
  const auto spatial = [&](int axis) {
    const Array at = coordinate(x.device(), own.type(), shape, axis);
    return in_units(at - scalar_like(at, static_cast<double>(radius)), spatial_sigma);
  };
  const Array gaps = view(own, shape, std::move(axes)) - own;
  const Array weights =
      apply(ir::Op::exp, (in_units(gaps, value_sigma) + (spatial(down) + spatial(down + 1))) *
                             scalar_like(own, -0.5));
  const AxisSet window = axis_bit(down) | axis_bit(down + 1);
  const Array smooth = own + reshape(sum(weights * gaps, window) / sum(weights, window), x.shape());
  return with_gradient_of(cast(smooth, type), ops::bilateral(stop_gradient(x), type, radius,
                                                             spatial_sigma, value_sigma));
}

Array diffuse(const Array& x, const Array& scale, const Diffusion& diffusion) {
  const auto number = [&](double value) { return scalar_like(x, value); };
  const auto root = [](const Array& square) { return apply(ir::Op::sqrt, square); };
  const bool is_quadratic = diffusion.is_quadratic && !diffusion.follows_curvature;
  Array speed = number(0);
  Array rises = speed;
  Array falls = speed;
  for (const int axis : {0, 1}) {
    const auto at = [&](Index along, Index aside) {
      std::vector<AxisMap> axes = same_axes(x.rank());
      axes[axis] = AxisMap::from(axis, along, 1, Border::clamp);
      axes[1 - axis] = AxisMap::from(1 - axis, aside, 1, Border::clamp);
      return view(x, x.shape(), std::move(axes));
    };
    for (const int side : {-1, 1}) {
      const Array slope = at(side, 0) - x;
      const Array cross = (at(0, 1) - at(0, -1) + (at(side, 1) - at(side, -1))) * number(0.25);
      const Array square = slope * slope + cross * cross;
      const Array u = square * scale;
      const Array flux =
          slope * (is_quadratic ? number(1) / (number(1) + u) : apply(ir::Op::exp, negate(u)));
      speed = speed + (diffusion.follows_curvature ? flux / root(square + number(1e-10)) : flux);
      const Array is_rising = less(number(0), slope);
      rises = rises + select(is_rising, slope * slope, number(0));
      falls = falls + select(is_rising, number(0), slope * slope);
    }
  }
  if (diffusion.follows_curvature) {
    const Array square = select(less(number(0), speed), rises, falls);
    speed = speed * select(is_zero(square), number(0), root(square));
  }
  return x + number(diffusion.time_step) * speed;
}

}  // namespace kiln::ops::traced
