// Powers and further logarithms, on the terms of maths.h. They carry spare digits, so a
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
    return fused<T>(a, b, -(a * b));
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

// Of a + b, where a is the larger or 0.
template <class T>
[[gnu::always_inline]] static inline Pair<T> ordered_sum(T a, T b) {
  const T high = a + b;
  return {high, a - high + b};
}

// a * b + c, where the two nearly cancel.
template <class T>
[[gnu::always_inline]] static inline T residual(T a, T b, T c) {
  if constexpr (has_fused || !std::is_arithmetic_v<T>) {
    return fused<T>(a, b, c);
  } else {
    return a * b + c + product_error(a, b);
  }
}

// Of |x|, if that is finite and not 0, with a dozen more bits than a T has.
template <class T>
[[gnu::always_inline]] static inline Pair<T> long_logarithm(T x) {
  using F = Format<T>;
  constexpr auto tail = fitted<Element<T>, F::log_terms + (sizeof(Element<T>) == 8 ? 1 : 0)>(
      [](int n) { return 2.0L / (2 * n + 5); }, 0, most_logarithm_square);
  constexpr auto two_thirds = pair_of<T>(2.0L / 3);
  const auto [k, f] = split_logarithm(x);
  const T s = f / (2 + f);
  const T twice = s + s;
  const T square = s * s;
  // What rounding took from s adds this, over 1 + s, to the logarithm.
  const T lost = residual<T>(s, -f, f - twice);
  const T cube = s * square;
  const T cube_low = fused<T>(s, product_error(s, s), product_error(s, square));
  const T small = fused<T>(cube, two_thirds.high, twice);
  const T whole = fused<T>(k, F::ln2[0], small);
  T low =
      residual<T>(cube, two_thirds.high, twice - small) + (fused<T>(k, F::ln2[0], -whole) + small);
  low = fused<T>(lost, fused<T>(square - s, 1 + square, 1), low);
  low = fused<T>(cube_low, two_thirds.high, low);
  low = fused<T>(cube, fused<T>(square, evaluate(tail, square), two_thirds.low), low);
  return ordered_sum(whole, fused<T>(k, F::ln2[1], low));
}

// The factor times log(1 + f), plus `rest`.
template <class T>
[[gnu::always_inline]] static inline T scaled_logarithm(T f, Pair<Element<T>> factor, T rest) {
  const T half_square = T(0.5) * f * f;
  const T small = logarithm_rest(f, half_square) - half_square;
  return fused<T>(f, factor.high, fused<T>(small, factor.high, fused<T>(f, factor.low, rest)));
}

// 2 ULP.
template <class T>
[[gnu::always_inline]] static inline T log2(T x) {
  constexpr auto factor = pair_of<T>(std::numbers::log2e_v<long double>);
  const auto [k, f] = split_logarithm(x);
  return with_ends_of_logarithm<T>(x, k + scaled_logarithm<T>(f, factor, 0));
}

// 2 ULP.
template <class T>
[[gnu::always_inline]] static inline T log10(T x) {
  constexpr auto factor = pair_of<T>(std::numbers::log10e_v<long double>);
  // The first part of the logarithm of 2 is short enough for an exact product with k.
  constexpr Element<T> high = 0x1.3441p-2;
  constexpr auto low = static_cast<Element<T>>(
      std::numbers::ln2_v<long double> * std::numbers::log10e_v<long double> - high);
  const auto [k, f] = split_logarithm(x);
  return with_ends_of_logarithm<T>(x, fused<T>(k, high, scaled_logarithm<T>(f, factor, k * low)));
}

// e^(y * logarithm)
template <class T>
[[gnu::always_inline]] static inline T long_exponential(T y, Pair<T> logarithm) {
  using F = Format<T>;
  const T high = y * logarithm.high;
  const T low =
      choose<T>(abs(high) < 1024, fused<T>(y, logarithm.low, product_error(y, logarithm.high)), 0);
  return scaled_exponential(high, [&](T bounded, T k) {
    const auto [r, r_low] =
        ordered_sum<T>(fused<T>(k, -F::ln2[0], bounded), fused<T>(k, -F::ln2[1], low));
    const auto [sum, sum_low] = ordered_sum<T>(1, r);
    const T tail = evaluate(exponential_tail<T, F::exp_terms + 1>, r);
    return sum + fused<T>(r * r, tail, fused<T>(r_low, sum, sum_low));
  });
}

// 1.25 ULP.
template <class T>
[[gnu::always_inline]] static inline T pow(T x, T y) {
  constexpr auto infinity = std::numeric_limits<Element<T>>::infinity();
  constexpr auto invalid = std::numeric_limits<Element<T>>::quiet_NaN();
  const Pair<T> logarithm = long_logarithm(x);
  const T size =
      long_exponential<T>(y, {with_ends_of_logarithm(abs(x), logarithm.high), logarithm.low});
  return with_shortcut<T>(
      [&] { return (x > 0) & (size == size); }, [&] { return size; },
      [&] {
        const T mended = choose<T>(abs(x) == 1, 1, size);
        const T half = y * T(0.5);
        const T of_whole = choose<T>(trunc(half) == half, mended, copysign(mended, x));
        const T of_fraction = choose<T>(x < 0, choose<T>(x == -infinity, mended, invalid), mended);
        return choose<T>(y == 0, 1, choose<T>(trunc(y) == y, of_whole, of_fraction));
      });
}

// 1 ULP. With |x| = 8^q 2^r (1 + f), polynomials in r and f give a guess, and Newton's steps mend
// it.
template <class T>
[[gnu::always_inline]] static inline T cbrt(T x) {
  constexpr bool is_single = sizeof(Element<T>) == 4;
  constexpr auto binomial = [](int n) {
    long double term = 1;
    for (int at = 0; at < n; ++at) term *= (1.0L / 3 - at) / (at + 1);
    return term;
  };
  constexpr auto root_of_sum = fitted < Element<T>, is_single ? 4 : 5 > (binomial, -0.293L, 0.415L);
  constexpr Polynomial<Element<T>, 3> power = {{1, 0.75, 0.25}};
  constexpr Polynomial<Element<T>, 3> root_of_power = {
      {1, static_cast<Element<T>>(0.2331102619553867),
       static_cast<Element<T>>(0.0268107879394865)}};
  constexpr auto third = static_cast<Element<T>>(1.0 / 3);
  const auto [k, f] = split_logarithm(x);
  const T rounded = fused<T>(k, third, scaling<T, 0>);
  const T r = fused<T>(rounded - scaling<T, 0>, -3, k);
  const T cube = (1 + f) * evaluate(power, r);
  T root = evaluate(root_of_sum, f) * evaluate(root_of_power, r);
  if constexpr (!is_single) root = fused<T>(cube / (root * root) - root, third, root);
  const T square = root * root;
  const T excess = fused<T>(root, product_error(root, root), residual<T>(root, square, -cube));
  root = fused<T>(excess / square, -third, root);
  return choose<T>(abs(x + x) > abs(x), copysign(root * power_of_two(rounded), x), x);
}

}  // namespace kiln::cpu::maths
