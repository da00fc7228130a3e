#include <cmath>

#include "ops/random/laws.h"

namespace kiln::ops::laws {
namespace {

// Below this mean, walking up from 0 is quicker than rejection.
constexpr double searched_below = 12;

// Inverts a distribution that starts at 0. `ratio(k)` is the chance of k over that of k - 1.
Value searched(Source source, Value chance_of_zero, const std::function<Value(Value)>& ratio) {
  ir::Builder& builder = *chance_of_zero.builder;
  const ir::Variable left = builder.variable(source.fraction());
  const ir::Variable chance = builder.variable(chance_of_zero);
  const ir::Variable count = builder.variable(like(chance_of_zero, 0));
  builder.loop([&] {
    // Rounding may leave more than the chances add up to.
    builder.leave(!((left.get() > chance.get()) & (chance.get() > epsilon(chance_of_zero) / 64)));
    left.set(left.get() - chance.get());
    count.set(count.get() + 1);
    chance.set(chance.get() * ratio(count.get()));
  });
  return count.get();
}

// The error of Stirling's formula for Γ of a whole number, within 1e-9.
Value whole_stirling_error(Value z) {
  Value error = stirling_tail(z, 4);
  for (int n = 1; n < 5; ++n) {
    const double formula = (n - 0.5) * std::log(n) - n + std::log(2 * std::numbers::pi) / 2;
    error = select(equal(z, n), std::log(std::tgamma(n)) - formula, error);
  }
  return error;
}

// A factorial by which a chance is divided. It is of `at_mode` + `sign` (k - mode).
struct Divisor {
  Value at_mode;
  int sign;
};

// Stadlober's ratio of uniforms, for a chance of k that is proportional to odds^k over factorials.
// Each of those is taken relative to the mode's, with its linear part apart, so that the error
// grows with the standard deviation and not with the mean.
Value near_mode(Source source, Value mode, Value mean, Value variance, Value odds,
                std::initializer_list<Divisor> divisors) {
  const Value width = std::sqrt(8 / std::numbers::e) * sqrt(variance + 0.5) +
                      (3 - 2 * std::sqrt(3 / std::numbers::e));
  const Value centre = mean - mode + 0.5;
  Value errors = like(mode, 0);
  for (const auto& [at_mode, sign] : divisors) {
    odds = sign > 0 ? odds / (at_mode + 1) : odds * (at_mode + 1);
    errors = errors + whole_stirling_error(at_mode + 1);
  }
  const Value slope = log(odds);
  return mode + source.first_accepted([&]() -> RandomSource::Proposal {
    const auto [u, v] = source.fresh_fractions();
    const Value step = floor(centre + width * (v - 0.5) / u);
    Value log_ratio = step * slope + errors;
    Value is_outside = u < 0;
    for (const auto& [at_mode, sign] : divisors) {
      const Value change = sign > 0 ? step : -step;
      const Value z = at_mode + 1 + change;
      log_ratio = log_ratio - ((z - 0.5) * log_one_plus(change / (at_mode + 1)) - change) -
                  whole_stirling_error(z);
      is_outside = is_outside | (z < 1);
    }
    return {step, is_outside | (2 * log(u) > log_ratio)};
  });
}

}  // namespace

Value geometric(Source source, Value p) {
  return 1 + floor(exponential(source) / apply(Op::fabs, log_one_plus(-p)));
}

// Kemp's mixture: a geometric number whose chance of success is (1 - p)^u.
Value logarithmic(Source source, Value p) {
  return geometric(source, exp(source.fresh_fractions().first * log_one_plus(-p)));
}

// Devroye's rejection from the whole part of a Pareto number, which is kept under 2^63.
Value zipf(Source source, Value a) {
  const Value power = min(1 - a, -epsilon(a));  // Singles may have rounded a to 1.
  const Value reach = expm1(power * (63 * std::numbers::ln2));
  const Value at_one = expm1(power * std::numbers::ln2);
  return source.first_accepted([&]() -> RandomSource::Proposal {
    const auto [u, judge] = source.fresh_fractions();
    const Value k = floor(exp(log_one_plus(u * reach) / power));
    return {k, judge * k * expm1(power * log_one_plus(1 / k)) < at_one};
  });
}

Value poisson(Source source, Value mean) {
  return Cases(mean)
      .when(mean < searched_below,
            [&] { return searched(source, exp(-mean), [&](Value k) { return mean / k; }); })
      .when(mean < infinity,
            [&] {
              return near_mode(source, floor(mean), mean, mean, mean, {{floor(mean), 1}});
            })
      .otherwise([&] { return mean; });
}

// It counts whichever outcome is the rarer.
Value binomial(Source source, Value n, Value p) {
  const Value rare = min(p, 1 - p);
  const Value odds = rare / (1 - rare);
  const Value mean = n * rare;
  const auto walk = [&] {
    const auto ratio = [&](Value k) { return odds * (n + 1 - k) / k; };
    return min(searched(source, exp(n * log_one_plus(-rare)), ratio), n);
  };
  const Value count = Cases(p).when(mean < searched_below, walk).otherwise([&] {
    const Value mode = floor(mean + rare);
    return near_mode(source, mode, mean, mean * (1 - rare), odds, {{mode, 1}, {n - mode, -1}});
  });
  return select(p > 0.5, n - count, count);
}

Value negative_binomial(Source source, Value n, Value p) {
  return poisson(source, gamma(source, n) * ((1 - p) / p));
}

Value hypergeometric(Source source, Value good, Value bad, Value taken) {
  const Value all = good + bad;
  const Value least = max(taken - bad, 0);
  const Value most = min(taken, good);
  return Cases(all)
      .when(least < most,
            [&] {
              const Value mean = taken * good / all;
              const Value variance = mean * (bad / all) * ((all - taken) / (all - 1));
              const Value mode = min(max(floor((taken + 1) * (good + 1) / (all + 2)), least), most);
              return near_mode(
                  source, mode, mean, variance, like(all, 1),
                  {{mode, 1}, {good - mode, -1}, {taken - mode, -1}, {mode - (taken - bad), 1}});
            })
      .otherwise([&] { return most; });
}

}  // namespace kiln::ops::laws
