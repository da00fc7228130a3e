// The regularised incomplete gamma and beta functions. Each finds its lesser tail directly.
#include <cmath>
#include <numbers>

#include "ops/special/formulas.h"

namespace kiln::ops::special {
namespace {

constexpr double two_pi = 2 * std::numbers::pi;

// log Γ(z) less Stirling's formula, for any positive z.
Value stirling_error(Value z) {
  return Cases(z).when(z >= 10, [&] { return stirling_tail(z); }).otherwise([&] {
    return apply(Op::lgamma, z) - (z - 0.5) * log(z) + z - std::log(two_pi) / 2;
  });
}

// excess - a log(x / a), where `excess` is x - a.
Value deviance(Value a, Value x, Value excess) {
  const Value share = excess / a;
  const Value ratio = x / a;
  const Value logarithm = select((ratio > 1e-30) & (ratio < 1e30), log(ratio), log(x) - log(a));
  return select(distance(share) < 0.5, excess * share * log_deficit(share), excess - a * logarithm);
}

// A level of a continued fraction. Its numerator may vanish for one value of a parameter, where the
// fraction ends but its derivative goes on. So `bound` is the numerator's size nearby.
struct Level {
  Value numerator, bound, denominator;
};

// 1 / (first + a(1) / (b(1) + a(2) / …)), by Steed's method. NaN if it does not settle.
Value continued_fraction(Value first, const std::function<Level(Value)>& level) {
  constexpr double most_levels = 2e5;
  ir::Builder& builder = *first.builder;
  const ir::Variable ratio = builder.variable(1 / first);
  const ir::Variable change = builder.variable(1 / first);
  const ir::Variable bound = builder.variable(1 / first);
  const ir::Variable total = builder.variable(1 / first);
  const ir::Variable count = builder.variable(like(first, 0));
  builder.loop([&] {
    const Value n = count.get() + 1;
    const Level own = level(n);
    const Value before = ratio.get();
    const Value next = 1 / (own.denominator + own.numerator * before);
    count.set(n);
    ratio.set(next);
    change.set(change.get() * -(own.numerator * before * next));
    bound.set(bound.get() * (own.bound * before * next));
    total.set(total.get() + change.get());
    builder.leave(
        !((distance(bound.get()) > epsilon(first) * distance(total.get())) & (n < most_levels)));
  });
  return select(count.get() < most_levels, total.get(), not_a_number);
}

// 1 + x / (a + 1) + x^2 / ((a + 1) (a + 2)) + …
Value lower_gamma_series(Value a, Value x) {
  ir::Builder& builder = *a.builder;
  const ir::Variable divisor = builder.variable(a);
  const ir::Variable term = builder.variable(like(a, 1));
  const ir::Variable total = builder.variable(like(a, 1));
  builder.loop([&] {
    divisor.set(divisor.get() + 1);
    term.set(term.get() * x / divisor.get());
    total.set(total.get() + term.get());
    builder.leave(!(term.get() > epsilon(a) / 2 * total.get()));
  });
  return total.get();
}

// For a and x under 3/2, from the series of exp(-t) t^(a - 1).
Value upper_gamma_near_zero(Value a, Value x) {
  static const auto* const log_factorial_over =
      new Fit(0, 1.5, [](Wide at) { return std::log(std::tgamma(1 + at)) / at; });
  const Value logarithm = a * (log(x) - (*log_factorial_over)(a));
  Value total = like(a, 0);
  for (int n = 22; n > 0; --n) total = (1 / (a + n) - total) * x * (1.0 / n);
  return a * exp(logarithm) * total - expm1(logarithm);
}

// The Taylor series of η / μ, where η^2 / 2 = μ - log(1 + μ). It follows from μ μ' = η (1 + μ).
std::vector<double> temme_coefficients() {
  constexpr int count = 28;
  std::array<Wide, count + 1> mu = {0, 1};
  for (int n = 2; n <= count; ++n) {
    mu.at(n) = mu.at(n - 1) / (n + 1);
    for (int k = 2; k < n; ++k) mu.at(n) -= mu.at(k) * mu.at(n + 1 - k) / 2;
  }
  std::array<Wide, count> quotient = {1};
  for (int n = 1; n < count; ++n) {
    for (int k = 1; k <= n; ++k) quotient.at(n) -= mu.at(k + 1) * quotient.at(n - k);
  }
  return {quotient.begin(), quotient.end()};
}

// What Temme's uniform expansion adds to a normal tail, over the density. For a > 20 and |η| < 1.
Value temme_series(Value a, Value eta) {
  static const auto* const coefficients = new std::vector(temme_coefficients());
  const Value inverse = 1 / a;
  std::array<Value, 2> later = {like(a, 0), like(a, 0)};
  Value total = like(a, 0);
  for (size_t n = coefficients->size() - 1; n-- > 0;) {
    later.at(n % 2) = (*coefficients)[n + 1] + (n + 2) * inverse * later.at(n % 2);
    total = multiply_add(total, eta, later.at(n % 2));
  }
  return total * inverse;
}

Value incomplete_gamma(Value a, Value x, bool is_upper) {
  const auto from_lower = [&](Value p) { return is_upper ? 1 - p : p; };
  const auto from_upper = [&](Value q) { return is_upper ? q : 1 - q; };
  const Value exponent = deviance(a, x, x - a);
  const Value density = sqrt(a * (1 / two_pi)) * exp(-exponent - stirling_error(a));
  const Value is_full = equal(a, 0) | equal(x, infinity);
  const Value is_empty = equal(x, 0) | equal(a, infinity);
  Cases cases(a);
  cases.when((is_full & is_empty) | !((a >= 0) & (x >= 0)), [&] { return like(a, not_a_number); });
  cases.when(is_full | is_empty, [&] { return from_lower(cast(is_full, a.type())); });
  cases.when((a > 20) & (exponent < 0.5 * a), [&] {
    const Value share = (x - a) / a;
    const Value eta = select(distance(share) < 0.5, share * sqrt(2 * log_deficit(share)),
                             apply(Op::copysign, sqrt(2 * exponent / a), share));
    const Value correction = density * temme_series(a, eta);
    return is_upper ? ndtr(-eta * sqrt(a)) + correction : ndtr(eta * sqrt(a)) - correction;
  });
  if (is_upper) cases.when((a < 1.5) & (x < 1.5), [&] { return upper_gamma_near_zero(a, x); });
  cases.when((x < a + 1) & ((a >= 1.5) | (x < 1.5)),
             [&] { return from_lower(density / a * lower_gamma_series(a, x)); });
  return cases.otherwise([&] {
    return from_upper(density * continued_fraction(x - a + 1, [&](Value n) {
                        return Level{n * (a - n), n * max(distance(a - n), 1), x - a + 1 + 2 * n};
                      }));
  });
}

// I(x; a, b) below about its mean, where y is 1 - x. It is the even part of the usual fraction.
Value lower_beta_tail(Value a, Value b, Value x, Value y) {
  const Value sum = a + b;
  const Value excess = x * b - y * a;
  const Value exponent = stirling_error(sum) - stirling_error(a) - stirling_error(b) -
                         deviance(a, x * sum, excess) - deviance(b, y * sum, -excess);
  const Value fraction = continued_fraction(a * (1 - excess) / (a + 1), [&](Value n) {
    const Value middle = a + (2 * n - 1);
    const Value common = (a + (n - 1)) / middle * ((sum + (n - 1)) * x / middle) * n * x;
    return Level{
        common * (b - n), common * max(distance(b - n), 1),
        n + n * (b - n) * x / middle + (a + n) * (1 - excess + n * (1 + y)) / (middle + 2)};
  });
  return sqrt(a / sum * b * (1 / two_pi)) * exp(exponent) * fraction;
}

Value incomplete_beta(Value a, Value b, Value x, Value y) {
  const Value is_left = equal(a, 0) | equal(b, infinity);
  const Value is_right = equal(b, 0) | equal(a, infinity);
  return Cases(a)
      .when((is_left & is_right) | !((a >= 0) & (b >= 0) & (x >= 0) & (y >= 0)),
            [&] { return like(a, not_a_number); })
      .when(is_left | is_right | equal(x, 0) | equal(y, 0),
            [&] { return cast(equal(y, 0) | (is_left & (x > 0)), a.type()); })
      .otherwise([&] {
        const Value swaps = x * (b + 1) > y * (a + 1);
        const Value tail = lower_beta_tail(select(swaps, b, a), select(swaps, a, b),
                                           select(swaps, y, x), select(swaps, x, y));
        return select(swaps, 1 - tail, tail);
      });
}

}  // namespace

Value gammainc(Value a, Value x) { return incomplete_gamma(a, x, false); }
Value gammaincc(Value a, Value x) { return incomplete_gamma(a, x, true); }
Value betainc(Value a, Value b, Value x) { return incomplete_beta(a, b, x, 1 - x); }
Value betaincc(Value a, Value b, Value x) { return incomplete_beta(b, a, 1 - x, x); }

Value stdtr(Value freedom, Value t) {
  return Cases(t)
      .when(equal(freedom, infinity), [&] { return ndtr(t); })
      .when(equal(t, 0),
            [&] {
              // The density there gives the slope.
              const Value a = 0.5 * freedom;
              const Value errors = stirling_error(a + 0.5) - stirling_error(a);
              return 0.5 + t * exp(a * log_one_plus(0.5 / a) - 0.5 + errors) / std::sqrt(two_pi);
            })
      .otherwise([&] {
        const Value ratio = t * t / freedom;
        const Value tail = 0.5 * incomplete_beta(0.5 * freedom, like(t, 0.5), 1 / (1 + ratio),
                                                 1 / (1 + 1 / ratio));
        return select(freedom > 0, select(t < 0, tail, 1 - tail), not_a_number);
      });
}

}  // namespace kiln::ops::special
