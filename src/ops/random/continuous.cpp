#include "ops/random/laws.h"

namespace kiln::ops::laws {
namespace {

using std::numbers::pi;

// A gamma variate is core * exp(log_factor). For a tiny shape the product would underflow.
struct GammaParts {
  Value core, log_factor;
};

// Marsaglia and Tsang's method. A shape under 1 is raised by 1, and the factor takes it back.
GammaParts gamma_parts(Source source, Value shape) {
  const Value d = select(shape < 1, shape + 1, shape) - 1.0 / 3;
  const Value spread = 1 / (3 * sqrt(d));
  const Value root = source.first_accepted([&]() -> RandomSource::Proposal {
    const auto [normal, judge] = source.fresh_normal();
    const Value y = normal * spread;
    // The test's terms cancel up to y^3, so for a huge shape only its series is accurate.
    constexpr std::array series = {-1 / 4.0, 1 / 5.0, -1 / 6.0, 1 / 7.0, -1 / 8.0, 1 / 9.0};
    const Value rest = select(distance(y) < 1.0 / 32, y * y * y * y * polynomial(y, series),
                              log(1 + y) - y * (1 - y * (0.5 - y * (1.0 / 3))));
    return {1 + y, (y <= -1) | (log(judge) > 3 * (d * rest))};
  });
  const double least = shape.type() == DType::f64 ? 1e-305 : 1e-36;
  const Value log_factor =
      Cases(shape)
          .when(shape < 1, [&] { return log(source.fresh_fractions().first) / max(shape, least); })
          .otherwise([&] { return like(shape, 0); });
  return {d * root * root * root, log_factor};
}

Value gamma_ratio(Source source, Value upper, Value lower) {
  const GammaParts above = gamma_parts(source, upper);
  const GammaParts below = gamma_parts(source, lower);
  return above.core / below.core * exp(above.log_factor - below.log_factor);
}

}  // namespace

Value exponential(Source source) { return -log(source.fraction()); }
Value gumbel(Source source) { return -log(exponential(source)); }
Value rayleigh(Source source) { return sqrt(2 * exponential(source)); }
Value logistic(Source source) { return log(source.fraction() / (1 - source.fraction())); }
Value pareto(Source source, Value a) { return expm1(exponential(source) / a); }
Value power(Source source, Value a) { return exp(-exponential(source) / a); }

Value cauchy(Source source) {
  const Value u = source.fraction();
  return sin((u - 0.5) * pi) / sin(min(u, 1 - u) * pi);
}

Value laplace(Source source) {
  const Value u = source.fraction();
  return apply(Op::copysign, log(2 * min(u, 1 - u)), u - 0.5);
}

Value lognormal(Source source, Value mean, Value sigma) {
  return exp(mean + sigma * source.fresh_normal().first);
}

Value weibull(Source source, Value a) {
  return select(equal(a, 0), 0, exp(log(exponential(source)) / a));
}

Value triangular(Source source, Value mode) {
  const Value u = source.fraction();
  return select(u < mode, sqrt(u * mode), 1 - sqrt((1 - u) * (1 - mode)));
}

Value gamma(Source source, Value shape) {
  const GammaParts parts = gamma_parts(source, shape);
  return parts.core * exp(parts.log_factor);
}

Value log_gamma(Source source, Value shape) {
  const GammaParts parts = gamma_parts(source, shape);
  return select(equal(shape, 0), -infinity, log(parts.core) + parts.log_factor);
}

Value beta(Source source, Value a, Value b) {
  const Value odds = gamma_ratio(source, a, b);
  return select(odds < 1, odds / (1 + odds), 1 - 1 / (1 + odds));
}

Value fisher(Source source, Value upper, Value lower) {
  return gamma_ratio(source, 0.5 * upper, 0.5 * lower) * (lower / upper);
}

Value student(Source source, Value freedom) {
  const GammaParts parts = gamma_parts(source, 0.5 * freedom);
  const Value stretch = sqrt(0.5 * freedom / parts.core) * exp(-0.5 * parts.log_factor);
  return source.fresh_normal().first * select(equal(freedom, infinity), 1, stretch);
}

Value noncentral_chisquare(Source source, Value freedom, Value shift) {
  return 2 * gamma(source, 0.5 * freedom + poisson(source, 0.5 * shift));
}

Value noncentral_fisher(Source source, Value upper, Value lower, Value shift) {
  const Value shape = 0.5 * upper + poisson(source, 0.5 * shift);
  return gamma_ratio(source, shape, 0.5 * lower) * (lower / upper);
}

// Under a wrapped Cauchy distribution, whose half angle has a tangent of scale 1 / sqrt(1 + 4κ).
// With z = 2κ sin^2(θ / 2), the densities' ratio is then (1 + 2z) exp(-z), which peaks at z = 1/2.
Value von_mises(Source source, Value centre, Value concentration) {
  const Value scale = 0.5 / sqrt(0.25 + concentration);
  const Value tangent = source.first_accepted([&]() -> RandomSource::Proposal {
    const auto [u, judge] = source.fresh_fractions();
    const Value t = scale * sin((u - 0.5) * pi) / sin(min(u, 1 - u) * pi);
    const Value z = 2 * (concentration * t * t) / (1 + t * t);
    return {t, judge > (0.5 + z) * exp(0.5 - z)};
  });
  const Value angle = centre + 2 * apply(Op::atan, tangent);
  return angle - 2 * pi * apply(Op::round, angle * (0.5 / pi));
}

// Michael, Schucany and Haas's two roots are the mean times and over one factor.
Value wald(Source source, Value mean, Value scale) {
  const auto [normal, judge] = source.fresh_normal();
  const Value y = 0.5 * mean / scale * normal * normal;
  const Value factor = 1 + y + sqrt(y) * sqrt(y + 2);
  return select(judge * (1 + factor) < 1, mean * factor, mean / factor);
}

}  // namespace kiln::ops::laws
