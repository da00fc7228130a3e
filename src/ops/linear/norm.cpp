#include "ops/linear/norm.h"

#include <cmath>

#include "exec/evaluate.h"
#include "ops/derivation.h"
#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"
#include "ops/maths/variants.h"
#include "ops/reduce/extremes.h"
#include "ops/reduce/squares.h"

namespace kiln::ops {
namespace {

Array raised(const Array& x, double power) {
  if (power == 1) return x;
  if (power == 2) return x * x;
  return power == 0.5 ? apply(ir::Op::sqrt, x) : pow(x, scalar_like(x, power));
}

Array plain_norms(const Array& sizes, AxisSet axes, double p) {
  if (std::isinf(p)) return extreme_or_nan(p > 0 ? Extreme::greatest : Extreme::least, sizes, axes);
  if (p == 0) return cast(sum(cast(sizes, DType::b8), axes), sizes.type());
  return raised(sum(raised(sizes, p), axes), 1 / p);
}

Array norms_with_gradient(const Array& x, AxisSet axes, double p) {
  Derivation step({&x});
  step.keep(x);
  step.keep_result();
  return step.finish(norms(x, axes, p), [p](Pullback& back) {
    const Array& own = back.kept(0);
    const Array slope =
        signum(own) * cast(raised(magnitude(own) / back.result(), p - 1), own.type());
    const Array is_moving = logical_and(own, back.result());
    back.add(0, cast(back.cotangent, own.type()) *
                    back.guarded(select(is_moving, slope, scalar_like(slope, 0))));
  });
}

}  // namespace

Array norms(const Array& x, AxisSet axes, double p) {
  const Array values = cast(x, widened(x.type()));
  if (x.is_empty())
    return constant(x.device(), Scalar::of(p < 0 ? INFINITY : 0, real_type(values.type())),
                    collapsed(x.shape(), axes));
  if (p == 2) return root_of_squares(values, axes);
  const bool has_powers = !std::isinf(p) && p != 0 && p != 1;
  if (has_powers && is_traced(x)) return norms_with_gradient(values, axes, p);
  const Array sizes = magnitude(values);
  if (!has_powers || std::abs(p) < 1) return plain_norms(sizes, axes, p);
  // Beside a power for each element, a second pass costs little.
  const Array edge = extreme(p > 0 ? Extreme::greatest : Extreme::least, sizes, axes);
  const Array scale =
      select(logical_or(is_zero(edge), is_infinite(edge)), scalar_like(edge, 1), edge);
  return plain_norms(sizes / scale, axes, p) * scale;
}

double norm(const Array& x, AxisSet axes, double p, double q) {
  if (x.is_empty()) return 0;
  const auto attempt = [&](const Array& values, Array (*along)(const Array&, AxisSet, double)) {
    Array result = along(values, axes, p);
    if (result.elements() > 1) result = along(result, every_axis, q);
    return first_element(result).value().real();
  };
  // The plain way is enough unless the largest power lies near the end of the range.
  const Array values = cast(x, widened(x.type()));
  const double plain = attempt(magnitude(values), plain_norms);
  const double power = std::max(std::isinf(p) ? 1 : std::abs(p), std::isinf(q) ? 1 : std::abs(q));
  if (std::abs(std::log2(plain) * power) < (is_double(x.type()) ? 900 : 70)) return plain;
  const double careful = power == 1 ? plain : attempt(values, norms);
  // The result has a wider range than single elements do.
  if (!std::isinf(careful) || is_double(x.type())) return careful;
  const auto shrink = [](Number z) {
    return Number(z.real * 0x1p-64, z.is_complex() ? z.imag * 0x1p-64 : z.imag);
  };
  return attempt(elementwise("shrink", values.type(), shrink, values), norms) * 0x1p64;
}

double norm(const Array& x, double p) { return norm(x, every_axis, p, 1); }

}  // namespace kiln::ops
