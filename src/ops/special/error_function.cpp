// The error function's relatives and inverses.
#include <cmath>
#include <numbers>

#include "ops/special/formulas.h"

namespace kiln::ops::special {
namespace {

using std::numbers::sqrt2;

// Far out, it is the asymptotic series.
Wide wide_erfcx(Wide x) {
  if (x < 7) return std::exp(x * x) * std::erfc(x);
  Wide total = 0;
  Wide term = std::numbers::inv_sqrtpi_v<Wide> / x;
  for (int n = 0; n < 45; term *= -(n++ + 0.5L) / (x * x)) total += term;
  return total;
}

// erfinv(y) / y where w is -log(1 - y^2), by Newton's method on the logarithm of erfc.
Wide wide_stretch(Wide w) {
  const Wide y = std::sqrt(-std::expm1(-w));
  const Wide wanted = -w - std::log1p(y);
  Wide x = std::sqrt(w);
  for (int step = 0; step < 10; ++step) {
    const Wide logarithm = x < 0.5 ? std::log1p(-std::erf(x)) : std::log(wide_erfcx(x)) - x * x;
    x += (logarithm - wanted) * wide_erfcx(x) / (2 * std::numbers::inv_sqrtpi_v<Wide>);
  }
  return x / y;
}

// For x >= 0. The factor 1 + 2x leaves a function that hardly varies.
Value right_erfcx(Value x) {
  static const auto* const fit = new Fit(0, 1, [](Wide t) {
    const Wide at = 4 / t - 4;
    return (1 + 2 * at) * wide_erfcx(at);
  });
  return 0.5 * (*fit)(4 / (4 + x)) / (0.5 + x);
}

// exp(factor x^2) for a power of two, without the square's rounding, which the result magnifies.
Value exp_of_square(Value x, double factor) {
  const Value held = select(distance(x) > 100, 100, x);
  const Value square = held * held;
  return exp(factor * square) * (1 + factor * multiply_add(held, held, -square));
}

// erfinv(y), given 1 - y^2 to full precision.
Value inverse_erf(Value y, Value rest) {
  constexpr double knee = 6.25;
  static const auto* const middle = new Fit(0, knee, wide_stretch);
  static const auto* const tail = new Fit(std::log(knee), std::log(746.0), [](Wide log_w) {
    return wide_stretch(std::exp(log_w)) / std::exp(log_w / 2);
  });
  const Value w = -log(rest);
  return y * Cases(y).when(w < knee, [&] { return (*middle)(w); }).otherwise([&] {
    return select(equal(rest, 0), infinity, sqrt(w) * (*tail)(log(w)));
  });
}

}  // namespace

Value erfcx(Value x) {
  const Value right = right_erfcx(distance(x));
  return select(x < 0, 2 * exp_of_square(x, 1) - right, right);
}

Value erfinv(Value y) { return inverse_erf(y, (1 - y) * (1 + y)); }
Value erfcinv(Value y) { return inverse_erf(1 - y, y * (2 - y)); }
Value ndtri(Value p) { return sqrt2 * inverse_erf(2 * p - 1, 4 * p * (1 - p)); }

Value ndtr(Value x) {
  const Value tail = 0.5 * right_erfcx(distance(x) * (1 / sqrt2)) * exp_of_square(x, -0.5);
  return select(equal(x, 0), 0.5 + x * (std::numbers::inv_sqrtpi / sqrt2),
                select(x < 0, tail, 1 - tail));
}

Value log_ndtr(Value x) {
  const Value scaled = 0.5 * right_erfcx(distance(x) * (1 / sqrt2));
  return select(x < 0, log(scaled) - 0.5 * x * x, log_one_plus(-scaled * exp_of_square(x, -0.5)));
}

}  // namespace kiln::ops::special
