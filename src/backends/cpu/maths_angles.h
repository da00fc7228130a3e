// Tangents, inverse and hyperbolic functions, on the terms of maths.h.
#pragma once

#include "backends/cpu/maths_powers.h"

namespace kiln::cpu::maths {

// 4 ULP, for |x| up to `reducible`.
template <class T>
[[gnu::always_inline]] static inline T tan(T x) {
  constexpr int terms = Format<T>::sin_terms - 2;
  constexpr auto sine_tail = fitted<Element<T>, terms>(sine_term, 0, 0.62L);
  constexpr auto cosine_tail = fitted<Element<T>, terms + 1>(
      [](int n) { return (n % 2 == 0 ? -1 : 1) / factorial(2 * n + 2); }, 0, 0.62L);
  const T rounded = fused<T>(x, 2 * std::numbers::inv_pi_v<Element<T>>, rounder<T>);
  const T r = less_turns(x, (rounded - rounder<T>)*T(0.5));
  const T sine = fused<T>(r, r * r * evaluate(sine_tail, r * r), r);
  const T cosine = fused<T>(r * r, evaluate(cosine_tail, r * r), 1);
  const auto is_odd = negated_if_odd<T>(1, low_integer(rounded)) < 0;
  return choose<T>(x == 0, x,
                   choose<T>(is_odd, 0 - cosine, sine) / choose<T>(is_odd, sine, cosine));
}

// For |t| up to tan(pi / 8). The coefficients interpolate at Chebyshev's points.
template <class T>
[[gnu::always_inline]] static inline T small_arctangent(T t) {
  if constexpr (sizeof(Element<T>) == 4) {
    constexpr Polynomial<float, 5> tail = {
        {-0.333333318F, 0.199995392F, -0.142639123F, 0.107432634F, -0.0645037735F}};
    return fused<T>(t, t * t * evaluate(tail, t * t), t);
  } else {
    constexpr Polynomial<double, 11> tail = {
        {-0.3333333333333333, 0.1999999999999549, -0.1428571428466014, 0.11111111014741562,
         -0.09090904557214267, 0.0769218270524632, -0.06664504610032648, 0.05858089538610203,
         -0.05085139148706638, 0.03922268882347632, -0.0191659065063043}};
    return fused<T>(t, t * t * evaluate(tail, t * t), t);
  }
}

// 3 ULP. The angle is a small one from a multiple of pi / 4.
template <class T>
[[gnu::always_inline]] static inline T atan2(T y, T x) {
  using Limits = std::numeric_limits<Element<T>>;
  constexpr auto infinity = Limits::infinity();
  constexpr auto large = Limits::max() / 4;
  constexpr auto eighth = pair_of<T>(std::numbers::pi_v<long double> / 4);
  const auto is_steep = abs(y) > abs(x);
  const T lesser = choose<T>(is_steep, abs(x), abs(y));
  const T greater = choose<T>(is_steep, abs(y), abs(x));
  const T scale = choose<T>(lesser > large / 2, 0.25, 1);
  const auto is_diagonal = lesser == infinity;
  const T a = choose<T>(is_diagonal, 1, lesser * scale);
  const T b = choose<T>(is_diagonal, choose<T>(greater == infinity, 1, greater), greater * scale);
  const auto is_far = a > b * T(std::numbers::sqrt2 - 1);
  const T small = small_arctangent(choose<T>(is_far, a - b, a) /
                                   choose<T>(is_far, a + b, choose<T>(b == 0, 1, b)));
  const T side = copysign(T(1), x);
  const T turn = choose<T>(is_steep, 0 - side, side);
  const T eighths = choose<T>(is_steep, 2, 2 - 2 * side) + choose<T>(is_far, turn, 0);
  return copysign(fused<T>(eighths, eighth.high, fused<T>(eighths, eighth.low, turn * small)), y);
}

// 3 ULP.
template <class T>
[[gnu::always_inline]] static inline T atan(T x) {
  constexpr auto eighth = pair_of<T>(std::numbers::pi_v<long double> / 4);
  const T size = abs(x);
  const auto is_far = size > T(std::numbers::sqrt2 - 1);
  const auto is_steep = size > T(std::numbers::sqrt2 + 1);
  const T small = small_arctangent(choose<T>(is_steep, -1, choose<T>(is_far, size - 1, size)) /
                                   choose<T>(is_steep, size, choose<T>(is_far, size + 1, 1)));
  const T eighths = choose<T>(is_steep, 2, choose<T>(is_far, 1, 0));
  return copysign(fused<T>(eighths, eighth.high, fused<T>(eighths, eighth.low, small)), x);
}

// asin |x| up to a half, and beyond that half of acos |x|.
template <class T>
[[gnu::always_inline]] static inline T small_arcsine(T x) {
  constexpr auto term = [](int n) {
    long double product = 1;
    for (int at = 0; at <= n; ++at) product *= (2 * at + 1.0L) / (2 * at + 2);
    return product / (2 * n + 3);
  };
  constexpr auto tail = fitted<Element<T>, Format<T>::asin_terms>(term, 0, 0.25L);
  const auto is_far = abs(x) > T(0.5);
  const T square = choose<T>(is_far, fused<T>(abs(x), -0.5, 0.5), x * x);
  const T sine = choose<T>(is_far, sqrt(square), abs(x));
  return fused<T>(sine * square, evaluate(tail, square), sine);
}

template <class T>
static constexpr auto right_angle = pair_of<T>(std::numbers::pi_v<long double> / 2);

// 3 ULP.
template <class T>
[[gnu::always_inline]] static inline T asin(T x) {
  const T small = small_arcsine(x);
  const T far = fused<T>(small, -2, right_angle<T>.high) + right_angle<T>.low;
  return copysign(choose<T>(abs(x) > T(0.5), far, small), x);
}

// 2 ULP.
template <class T>
[[gnu::always_inline]] static inline T acos(T x) {
  const T small = copysign(small_arcsine(x), x);
  const T half = choose<T>(x < 0, small + right_angle<T>.low + right_angle<T>.high, small);
  return choose<T>(abs(x) > T(0.5), half + half, right_angle<T>.low - small + right_angle<T>.high);
}

// An eighth of e^|x|, which is finite for as long as cosh is.
template <class T>
[[gnu::always_inline]] static inline Exponential<T> eighth_of_exponential(T x) {
  constexpr auto most = Format<T>::exp_most + 1;
  return split_exponential<T>(choose<T>(abs(x) > most, most, abs(x)), scaling<T, -3>);
}

// 3 ULP.
template <class T>
[[gnu::always_inline]] static inline T sinh(T x) {
  const auto [scale, fraction] = eighth_of_exponential(x);
  const T grown = fused<T>(scale, fraction, scale - T(0.125));
  const T size = fused<T>(4, grown, T(0.5) * grown / (grown + T(0.125)));
  return choose<T>(abs(x) < T(0x1p-28), x, copysign(size, x));
}

// 2 ULP.
template <class T>
[[gnu::always_inline]] static inline T cosh(T x) {
  const auto [scale, fraction] = eighth_of_exponential(x);
  const T grown = fused<T>(scale, fraction, scale);
  return fused<T>(4, grown, T(0.0625) / grown);
}

// log(1 + near), or else log(2 x) where that is the same and `near` might overflow.
template <class T>
[[gnu::always_inline]] static inline T area(T x, T near) {
  const auto is_far = x > T(0x1p56);
  return log1p(choose<T>(is_far, x, near)) + choose<T>(is_far, std::numbers::ln2, 0);
}

// 3 ULP.
template <class T>
[[gnu::always_inline]] static inline T asinh(T x) {
  return copysign(area(abs(x), abs(x) + x * x / (1 + sqrt(fused<T>(x, x, 1)))), x);
}

// 3 ULP.
template <class T>
[[gnu::always_inline]] static inline T acosh(T x) {
  constexpr auto invalid = std::numeric_limits<Element<T>>::quiet_NaN();
  const T t = x - 1;
  return choose<T>(x < 1, invalid, area(x, t + sqrt(fused<T>(t, t, 2 * t))));
}

// 3 ULP.
template <class T>
[[gnu::always_inline]] static inline T atanh(T x) {
  return copysign(T(0.5) * log1p(2 * abs(x) / (1 - abs(x))), x);
}

}  // namespace kiln::cpu::maths
