#include "ops/linear/norm.h"

#include <cmath>

#include "graph/evaluate.h"
#include "ops/maths/maths.h"
#include "ops/reduce/extremes.h"

namespace kiln::ops {
namespace {

Array raised(const Array& x, double power) {
  if (power == 1) return x;
  if (power == 2) return x * x;
  return power == 0.5 ? apply(ir::Op::sqrt, x) : pow(x, scalar_like(x, power));
}

Array norms_along(const Array& sizes, AxisSet axes, double p, bool is_scaled) {
  const Extreme which = p > 0 ? Extreme::greatest : Extreme::least;
  if (std::isinf(p)) return extreme_or_nan(which, sizes, axes);
  if (p == 0) return cast(sum(cast(sizes, DType::b8), axes), sizes.type());
  if (!is_scaled) return raised(sum(raised(sizes, p), axes), 1 / p);
  const Array edge = extreme(which, sizes, axes);
  const Array scale =
      select(logical_or(is_zero(edge), is_infinite(edge)), scalar_like(edge, 1), edge);
  return norms_along(sizes / scale, axes, p, false) * scale;
}

}  // namespace

double norm(const Array& x, AxisSet axes, double p, double q) {
  if (x.is_empty()) return 0;
  const auto attempt = [&](bool is_scaled) {
    Array norms = norms_along(magnitude(cast(x, widened(x.type()))), axes, p, is_scaled);
    if (norms.elements() > 1) norms = norms_along(norms, every_axis, q, is_scaled);
    return first_element(norms).value().real();
  };
  // One pass is enough unless the largest power lies near the end of the range.
  const double plain = attempt(false);
  const double power = std::max(std::isinf(p) ? 1 : std::abs(p), std::isinf(q) ? 1 : std::abs(q));
  const bool is_safe = std::abs(std::log2(plain) * power) < (is_double(x.type()) ? 900 : 70);
  return is_safe || power == 1 ? plain : attempt(true);
}

double norm(const Array& x, double p) { return norm(x, every_axis, p, 1); }

}  // namespace kiln::ops
