// The gamma function's relatives.
#include <cmath>
#include <numbers>

#include "ops/special/formulas.h"

namespace kiln::ops::special {
namespace {

using std::numbers::pi;

Value log_gamma_of(Value x) { return apply(Op::lgamma, x); }
Value is_pole(Value x) { return (x <= 0) & is_whole(x); }
// Of a whole number: -1 to that power.
Value parity(Value n) { return select(is_whole(n * 0.5), like(n, 1), -1); }

Value sin_of_half_turns(Value x) {
  const Value whole = apply(Op::round, x);
  return parity(whole) * sin((x - whole) * pi);
}

// For x >= 0. Steps of 1 lead to a fit that is exactly 1 at 1, so factorials are exact while they
// fit.
Value right_gamma(Value x) {
  static const auto* const fit =
      new Fit(0, 1, [](Wide t) { return 1 + (1 / std::tgamma(1 + t) - 1) / t; });
  const auto by_steps = [&] {
    const ir::Variable z = x.builder->variable(x);
    const ir::Variable product = x.builder->variable(like(x, 1));
    x.builder->repeat_while([&] { return z.get() >= 1; },
                            [&] {
                              product.set(product.get() * select(z.get() < 2, 1, z.get() - 1));
                              z.set(z.get() - 1);
                            });
    const Value t = z.get();
    return product.get() / (select(x < 1, x, 1) * (1 + t * ((*fit)(t)-1)));
  };
  return Cases(x).when(x < 24, by_steps).otherwise([&] {
    const Value root = apply(Op::pow, x, 0.5 * x - 0.25);
    const Value value = root * exp(-x) * (std::sqrt(2 * pi) * exp(stirling_tail(x))) * root;
    return select(x > (x.type() == DType::f64 ? 172 : 36), infinity, value);
  });
}

Wide wide_digamma(Wide x) {
  Wide total = 0;
  for (; x < 20; ++x) total -= 1 / x;
  for (int n = 1; n <= std::ssize(bernoulli); ++n)
    total -= bernoulli.at(n - 1) / (2 * n * std::pow(x, 2 * n));
  return total + std::log(x) - 0.5 / x;
}

// For x >= 1, as log(x / root) + (1 - root / x) f(1 / x). Both parts vanish at the root.
Value right_digamma(Value x) {
  static const Wide root = [] {
    Wide at = 1.5;
    for (int step = 0; step < 20; ++step) at -= wide_digamma(at);
    return at;
  }();
  static const auto* const fit = new Fit(
      0, 1, [](Wide t) { return (wide_digamma(1 / t) + std::log(t * root)) / (1 - t * root); });
  const double high = x.type() == DType::f64 ? static_cast<double>(root) : static_cast<float>(root);
  const Value past = x - high - static_cast<double>(root - high);
  const Value inverse = 1 / x;
  return log_one_plus(past * static_cast<double>(1 / root)) + past * inverse * (*fit)(inverse);
}

// Whether Γ is well inside the type's range.
Value is_moderate(Value x) { return distance(x) < (x.type() == DType::f64 ? 170 : 34); }

// log |Γ(z + m) / Γ(z)|.
Value log_rising(Value z, Value m) {
  const Value end = z + m;
  return Cases(z)
      .when((z >= 10) & (end >= 10) & (end < infinity),
            [&] {
              const Value growth = select(end < 0.5 * z, log(end / z), log_one_plus(m / z));
              return (z - 0.5) * growth + m * (log(end) - 1) +
                     (stirling_tail(end) - stirling_tail(z));
            })
      .otherwise([&] { return log_gamma_of(end) - log_gamma_of(z); });
}

// Where the lesser argument and the sum are both poles, the beta function has a limit, which is
// ±B(1 - a - b, b). This gives the first argument to use.
Value past_poles(Value lesser, Value greater) {
  const Value sum = lesser + greater;
  return select(is_pole(lesser) & is_pole(sum) & (greater > 0), 1 - sum, lesser);
}

Value log_beta(Value a, Value b) {
  const Value lesser = select(a < b, a, b);
  const Value greater = select(a < b, b, a);
  const Value value = log_gamma_of(lesser) - log_rising(greater, lesser);
  return select(is_pole(lesser) | is_pole(greater), infinity,
                select(equal(greater, infinity) & (lesser > 0), -infinity, value));
}

Value is_few(Value count) { return (count >= 0) & (count <= 32); }

// From 1, by `step(product, steps_before)`.
Value product_of(Value count, const std::function<Value(Value, Value)>& step) {
  ir::Builder& builder = *count.builder;
  const ir::Variable product = builder.variable(like(count, 1));
  const ir::Variable taken = builder.variable(like(count, 0));
  builder.repeat_while([&] { return taken.get() < count; },
                       [&] {
                         product.set(step(product.get(), taken.get()));
                         taken.set(taken.get() + 1);
                       });
  return product.get();
}

Value binom_by_beta(Value n, Value k) {
  return select(is_pole(n + 1), not_a_number, 1 / (n + 1) / beta(n - k + 1, k + 1));
}

// The Euler-Maclaurin formula, after at least ten terms of the series itself.
Value zeta_series(Value s, Value q) {
  ir::Builder& builder = *s.builder;
  const ir::Variable head = builder.variable(like(s, 0));
  const Value count = select(q < 0, 10 - floor(q), 10);
  builder.repeat(cast(select(count < 1e5 + 20, count, 1), DType::s32), [&](Value n) {
    const Value base = q + cast(n, q.type());
    const Value size = exp(-min(s, 1e30) * log(distance(base)));
    head.set(head.get() + select(base < 0, parity(s) * size, size));
  });
  const Value z = q + count;
  Value tail = like(s, 0.5);
  Value term = s / (2 * z);
  for (int n = 1; n <= std::ssize(bernoulli); ++n) {
    tail = tail + term * static_cast<double>(bernoulli.at(n - 1));
    term = term * ((s + (2 * n - 1)) / z) * ((s + 2 * n) / z) * (1.0 / (2 * n + 1) / (2 * n + 2));
  }
  const Value power = exp((1 - s) * log(z));
  const Value rest = select(equal(power, 0), 0, power * (1 / (s - 1) + tail / z));
  return select(count < 1e5 + 20, head.get() + rest, not_a_number);
}

}  // namespace

Value gamma(Value x) {
  const Value right = right_gamma(distance(x));
  return Cases(x)
      .when(x < 0,
            [&] {
              return select(is_whole(x), not_a_number, -pi / sin_of_half_turns(x) / (x * right));
            })
      .otherwise([&] { return right; });
}

Value digamma(Value x) {
  const Value z = select(x < 0, 1 - x, x);
  const Value right = right_digamma(select(z < 1, z + 1, z)) - select(z < 1, 1 / z, 0);
  return Cases(x)
      .when(x < 0,
            [&] {
              const Value angle = (x - apply(Op::round, x)) * pi;
              return select(is_whole(x), not_a_number, right - pi * cos(angle) / sin(angle));
            })
      .otherwise([&] { return select(equal(x, infinity), x, right); });
}

// Beside a pole, the reflection formula keeps the slope.
Value rgamma(Value x) {
  const Value whole = right_gamma(select(x < -0.5, -x, select(x < 0.5, 1 + x, x)));
  const Value left = sin_of_half_turns(x) * (-x / pi) * whole;
  return select(x < -0.5, select(is_whole(x) & !is_moderate(x), 0, left),
                select(x < 0.5, x, 1) / whole);
}

Value gammasgn(Value x) {
  const Value left = select(is_whole(x), not_a_number, parity(floor(x)));
  return select(x < 0, left, select(is_nan(x), x, apply(Op::copysign, 1, x)));
}

Value betaln(Value a, Value b) {
  const Value greater = select(a < b, b, a);
  return log_beta(past_poles(select(a < b, a, b), greater), greater);
}

Value beta(Value a, Value b) {
  const Value lesser = select(a < b, a, b);
  const Value y = select(a < b, b, a);
  const Value x = past_poles(lesser, y);
  const Value sum = x + y;
  return Cases(a)
      .when(is_pole(x) | is_pole(y), [&] { return like(a, infinity); })
      .when(is_pole(sum), [&] { return like(a, 0); })
      .otherwise([&] {
        const Value sign = select(x > lesser, parity(y), 1);
        return sign * Cases(a)
                          .when((distance(x) < 15) & (distance(y) < 15),
                                [&] { return gamma(y) / gamma(sum) * gamma(x); })
                          .otherwise([&] {
                            return gammasgn(x) * gammasgn(y) * gammasgn(sum) * exp(log_beta(x, y));
                          });
      });
}

// Between two poles it is ±Γ(1 - z) / Γ(1 - z - m).
Value smooth_poch(Value z, Value m) {
  const Value reflects = is_pole(z) & is_pole(z + m);
  const Value start = select(reflects, 1 - z - m, z);
  const Value end = start + m;
  const Value size =
      Cases(z)
          .when(is_pole(start), [&] { return like(z, 0); })
          .when(is_pole(end), [&] { return like(z, infinity); })
          .when((distance(start) < 24) & (distance(end) < 24),
                [&] { return gamma(end) / gamma(start); })
          .otherwise([&] { return gammasgn(start) * gammasgn(end) * exp(log_rising(start, m)); });
  return select(reflects, parity(m) * size, size);
}

Value smooth_binom(Value n, Value k) {
  const Value rest = n - k + 1;
  const Value is_zero = (is_pole(rest) | is_pole(k + 1)) & !is_pole(n + 1);
  // Only the reciprocals have a slope at its zeros.
  return Cases(n)
      .when(is_zero & is_moderate(n) & is_moderate(k) & is_moderate(rest),
            [&] { return gamma(n + 1) * (rgamma(k + 1) * rgamma(rest)); })
      .otherwise([&] { return binom_by_beta(n, k); });
}

// Every partial product is itself a binomial coefficient.
Value binom(Value n, Value k) {
  const Value fewer = select(is_whole(n) & (n - k < k), n - k, k);
  const auto step = [&](Value product, Value taken) { return product * (n - taken) / (taken + 1); };
  return Cases(n)
      .when((n >= 0) & is_whole(k) & is_few(fewer), [&] { return product_of(fewer, step); })
      .otherwise([&] { return binom_by_beta(n, k); });
}

Value poch(Value z, Value m) {
  const auto step = [&](Value product, Value taken) { return product * (z + taken); };
  return Cases(z).when(is_whole(m) & is_few(m), [&] { return product_of(m, step); }).otherwise([&] {
    return smooth_poch(z, m);
  });
}

Value hurwitz_zeta(Value s, Value q) {
  const Value is_undefined = (s < 1) | ((q < 0) & !is_whole(q) & !is_whole(s));
  return select(is_undefined, not_a_number,
                select(equal(s, 1) | is_pole(q), infinity, zeta_series(s, q)));
}

// On the left it is Riemann's functional equation, which loses digits just beside 0.
Value riemann_zeta(Value s) {
  const Value reflects = s < -0.01;
  const Value z = select(reflects, 1 - s, s);
  const Value right = zeta_series(z, like(s, 1));
  return Cases(s)
      .when(reflects,
            [&] {
              const Value sine = sin_of_half_turns(0.5 * s);
              const Value size = 2 * exp(log_gamma_of(z) - z * std::log(2 * pi));
              return select(equal(sine, 0) & !is_moderate(s), 0, sine * size * right);
            })
      .otherwise([&] { return right; });
}

}  // namespace kiln::ops::special
