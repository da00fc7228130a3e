// The polynomials of maths.h, which are fitted at compile time.
#pragma once

#include <numbers>

namespace kiln::cpu::maths {

template <class T, int count>
struct Polynomial {
  T coefficients[count];
};

static constexpr long double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

// `term` gives the coefficient of each power.
static constexpr long double sum_of_series(auto term, long double x) {
  constexpr int terms = 36;
  long double sum = 0;
  for (int power = terms - 1; power >= 0; --power) sum = sum * x + term(power);
  return sum;
}

// It meets the series at Chebyshev's points of the interval, which is nearly the best that so many
// terms can do.
template <class T, int count>
static constexpr Polynomial<T, count> fitted(auto term, long double low, long double high) {
  const auto cosine_term = [](int n) { return (n % 2 == 0 ? 1 : -1) / factorial(2 * n); };
  long double points[count] = {};
  long double values[count] = {};
  for (int at = 0; at < count; ++at) {
    const long double angle = std::numbers::pi_v<long double> * (at + 0.5L) / count;
    points[at] = (low + high + (low - high) * sum_of_series(cosine_term, angle * angle)) / 2;
    values[at] = sum_of_series(term, points[at]);
  }
  // Newton's divided differences, and then his form multiplied out.
  for (int order = 1; order < count; ++order) {
    for (int at = count - 1; at >= order; --at)
      values[at] = (values[at] - values[at - 1]) / (points[at] - points[at - order]);
  }
  for (int order = count - 2; order >= 0; --order) {
    for (int at = order; at + 1 < count; ++at) values[at] -= points[order] * values[at + 1];
  }
  Polynomial<T, count> result{};
  for (int at = 0; at < count; ++at) result.coefficients[at] = static_cast<T>(values[at]);
  return result;
}

}  // namespace kiln::cpu::maths
