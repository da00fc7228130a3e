// Powers and further logarithms, on the terms of maths.h. They work in pairs of numbers, so a
// result that the type can hold, such as pow(10, 2) or log10(1000), is exact.
#pragma once

#include "backends/cpu/maths.h"

namespace kiln::cpu::maths {

// A sum that has twice the digits of a T.
template <class T>
struct Pair {
  T high, low;
};

template <class T>
static constexpr Pair<Element<T>> pair_of(long double x) {
  const auto high = static_cast<Element<T>>(x);
  return {high, static_cast<Element<T>>(x - high)};
}

// What rounding takes from a * b.
template <class T>
[[gnu::always_inline]] static inline T product_error(T a, T b) {
  if constexpr (has_fused || !std::is_arithmetic_v<T>) {
    return fused<T>(a, b, 0 - a * b);
  } else {
    // Dekker's halves, whose products are exact.
    constexpr T splitter = (int64_t{1} << (Format<T>::mantissa / 2 + 1)) + 1;
    const T a_high = a * splitter - (a * splitter - a);
    const T b_high = b * splitter - (b * splitter - b);
    const T a_low = a - a_high;
    const T b_low = b - b_high;
    return a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low;
  }
}

// Of a + b + rest, where a is the largest or 0.
template <class T>
[[gnu::always_inline]] static inline Pair<T> ordered_sum(T a, T b, T rest) {
  const T high = a + b;
  return {high, a - high + b + rest};
}

// For positive finite numbers, with a dozen more bits than a T has.
template <class T>
[[gnu::always_inline]] static inline Pair<T> long_logarithm(T x) {
  using F = Format<T>;
  constexpr auto tail =
      series<Element<T>, F::log_terms + 1>([](int n) { return 2.0L / (2 * n + 5); });
  constexpr auto two_thirds = pair_of<T>(2.0L / 3);
  const auto [k, f] = split_logarithm(x);
  // log(1 + f) = 2 atanh(s)
  const Pair<T> divisor = ordered_sum<T>(2, f, 0);
  const T inverse = 1 / divisor.high;
  const T s = f * inverse;
  const T s_low =
      (f - s * divisor.high - product_error(s, divisor.high) - s * divisor.low) * inverse;
  const T square = s * s;
  const T cube = s * square;
  const T cube_low =
      fused<T>(3 * square, s_low, fused<T>(s, product_error(s, s), product_error(s, square)));
  const T later = cube * fused<T>(square, evaluate(tail, square), two_thirds.low);
  const T low = fused<T>(cube_low, two_thirds.high, product_error<T>(cube, two_thirds.high));
  const Pair<T> small = ordered_sum(2 * s, cube * two_thirds.high, fused<T>(2, s_low, low) + later);
  const Pair<T> whole = ordered_sum(k * F::ln2[0], small.high, fused<T>(k, F::ln2[1], small.low));
  return ordered_sum<T>(whole.high, whole.low, 0);
}

template <class T>
[[gnu::always_inline]] static inline T scaled_logarithm(T x, Pair<Element<T>> factor) {
  const auto [high, low] = long_logarithm(x);
  const T rest = fused<T>(low, factor.high, high * factor.low);
  return with_ends_of_logarithm<T>(
      x, high * factor.high + (product_error<T>(high, factor.high) + rest));
}

// 0.6 ULP.
template <class T>
[[gnu::always_inline]] static inline T log2(T x) {
  return scaled_logarithm(x, pair_of<T>(std::numbers::log2e_v<long double>));
}

// 0.6 ULP.
template <class T>
[[gnu::always_inline]] static inline T log10(T x) {
  return scaled_logarithm(x, pair_of<T>(std::numbers::log10e_v<long double>));
}

// e^(high + low)
template <class T>
[[gnu::always_inline]] static inline T long_exponential(T high, T low) {
  using F = Format<T>;
  constexpr auto tail =
      series<Element<T>, F::exp_terms>([](int n) { return 1 / factorial(n + 2); });
  constexpr auto infinity = std::numeric_limits<Element<T>>::infinity();
  const auto vanishes = high < F::exp_least;
  const auto shrinks = high < 0;
  const T x = choose<T>(vanishes, 0, high);
  const T shift = choose<T>(shrinks, scaling<T, 64>, scaling<T, -1>);
  const T rounded = fused<T>(x, std::numbers::log2e_v<Element<T>>, shift);
  const T k = rounded - shift;
  const auto [r, r_low] =
      ordered_sum<T>(fused<T>(k, -F::ln2[0], x), fused<T>(k, -F::ln2[1], low), 0);
  const Pair<T> sum =
      ordered_sum<T>(1, r, fused<T>(r * r, evaluate(tail, r), fused<T>(r, r_low, r_low)));
  const T result = (sum.high + sum.low) * power_of_two(rounded) * choose<T>(shrinks, 0x1p-64, 2);
  return choose<T>(vanishes, 0, choose<T>(high > F::exp_most, infinity, result));
}

// 1.25 ULP.
template <class T>
[[gnu::always_inline]] static inline T pow(T x, T y) {
  constexpr auto infinity = std::numeric_limits<Element<T>>::infinity();
  constexpr auto invalid = std::numeric_limits<Element<T>>::quiet_NaN();
  const auto [finite, low] = long_logarithm(abs(x));
  const T high = with_ends_of_logarithm(abs(x), finite);
  const T size = choose<T>(abs(x) == 1, 1,
                           long_exponential(y * high, fused<T>(y, low, product_error(y, high))));
  const T half = y * T(0.5);
  const T of_whole = choose<T>(trunc(half) == half, size, copysign(size, x));
  const T of_fraction = choose<T>(x < 0, choose<T>(x == -infinity, size, invalid), size);
  return choose<T>(y == 0, 1, choose<T>(trunc(y) == y, of_whole, of_fraction));
}

// 1 ULP. A step of Newton's mends the guess.
template <class T>
[[gnu::always_inline]] static inline T cbrt(T x) {
  constexpr Element<T> third = 1.0 / 3;
  const T guess = exp(log(abs(x)) * third);
  const T other = abs(x) / (guess * guess);
  const T root = fused<T>(other - guess - product_error(guess, guess) / guess, third, guess);
  return choose<T>(x + x == x, x, copysign(root, x));
}

}  // namespace kiln::cpu::maths
