// Elementary functions without branches, so that loops over them vectorise. They give the same bits
// on every processor that has a fused multiply-add. The stated bounds, in units in the last place,
// hold over the whole range with or without one, and tests hold the functions to them.
// Everything is `static` because it is also compiled for instruction sets the machine may lack.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "backends/cpu/polynomial.h"

namespace kiln::cpu::maths {

template <class T>
struct Format;

template <>
struct Format<float> {
  using Element = float;
  using Bits = int32_t;
  using Unsigned = uint32_t;
  static constexpr int mantissa = 23, bias = 127;
  static constexpr int exp_terms = 5, log_terms = 3, sin_terms = 5, asin_terms = 5;
  static constexpr float exp_least = -104, exp_most = 89, flat_beyond = 20, reducible = 6000;
  // Sums of pieces short enough that their products with small integers are exact.
  static constexpr float ln2[] = {0x1.62ep-1F, 0x1.0bfbe8p-15F};
  static constexpr float pi[] = {0x1.92p+1F, 0x1.fb4p-11F, 0x1.444p-23F, 0x1.68c234p-38F};
};

template <>
struct Format<double> {
  using Element = double;
  using Bits = int64_t;
  using Unsigned = uint64_t;
  static constexpr int mantissa = 52, bias = 1023;
  static constexpr int exp_terms = 10, log_terms = 7, sin_terms = 8, asin_terms = 13;
  static constexpr double exp_least = -746, exp_most = 710, flat_beyond = 40, reducible = 6e6;
  static constexpr double ln2[] = {0x1.62e42ffp-1, -0x1.718432a1b0e26p-35};
  static constexpr double pi[] = {0x1.921fb548p+1, -0x1.de973dc8p-30, -0x1.9d9cceb8p-61,
                                  -0x1.1fc8f8cbb5bf7p-92};
};

// T is a number, or a compiled vector of them (llvm/functions.cpp) with a Format of its own.
template <class T>
using Bits = typename Format<T>::Bits;
template <class T>
using Element = typename Format<T>::Element;

template <class T, class Truth>
[[gnu::always_inline]] static inline T choose(Truth condition, T chosen, T otherwise) {
  if constexpr (std::is_arithmetic_v<T>) {
    return condition ? chosen : otherwise;
  } else {
    return T::choose(condition, chosen, otherwise);
  }
}

template <class To, class From>
[[gnu::always_inline]] static inline To reinterpret(From x) {
  if constexpr (std::is_arithmetic_v<From>) {
    return std::bit_cast<To>(x);
  } else {
    return To::with_bits_of(x);
  }
}

#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
static constexpr bool has_fused = true;
#else
static constexpr bool has_fused = false;
#endif

// a * b + c
template <class T>
[[gnu::always_inline]] static inline T fused(T a, T b, T c) {
  if constexpr (!std::is_arithmetic_v<T>) {
    return T::fused(a, b, c);
  } else if constexpr (!has_fused) {
    return a * b + c;
  } else if constexpr (sizeof(T) == 4) {
    return __builtin_fmaf(a, b, c);
  } else {
    return __builtin_fma(a, b, c);
  }
}

using std::abs;
using std::copysign;
using std::sqrt;
using std::trunc;

template <int power, class T, int count>
[[gnu::always_inline]] static inline T every_other(const Polynomial<Element<T>, count>& polynomial,
                                                   T square) {
  if constexpr (power + 2 >= count) {
    return polynomial.coefficients[power];
  } else {
    return fused<T>(square, every_other<power + 2>(polynomial, square),
                    polynomial.coefficients[power]);
  }
}

// Odd and even powers are two chains, which a core works on at once.
template <class T, int count>
[[gnu::always_inline]] static inline T evaluate(const Polynomial<Element<T>, count>& polynomial,
                                                T x) {
  const T square = x * x;
  const T rest =
      fused<T>(x, every_other<2>(polynomial, square), every_other<1>(polynomial, square));
  return fused<T>(x, rest, polynomial.coefficients[0]);
}

// Compiled code takes `usual` if `is_usual` holds in all lanes, where both give the same bits.
template <class T>
[[gnu::always_inline]] static inline T with_shortcut(auto is_usual, auto usual, auto general) {
  if constexpr (std::is_arithmetic_v<T>) {
    return general();
  } else {
    return T::either(is_usual(), usual, general);
  }
}

// Adding this to a small number rounds it to an integer, which then lies in the sum's low bits.
template <class T>
static constexpr Element<T> rounder = Element<T>{1.5} *
                                      static_cast<Element<T>>(int64_t{1} << Format<T>::mantissa);

template <class T>
[[gnu::always_inline]] static inline Bits<T> low_integer(T rounded) {
  using Unsigned = typename Format<T>::Unsigned;
  return reinterpret<Bits<T>>(reinterpret<Unsigned>(rounded) -
                              reinterpret<Unsigned>(T(rounder<T>)));
}

// e^x = 2^-shift * scale * (1 + fraction), where the scale is a power of two.
template <class T>
struct Exponential {
  T scale, fraction;
};

// The sum with this has in its low bits the exponent of the scale, as memory holds it.
template <class T, int shift>
static constexpr Element<T> scaling = rounder<T> + (Format<T>::bias + shift);

template <class T>
[[gnu::always_inline]] static inline T power_of_two(T rounded) {
  return reinterpret<T>(reinterpret<typename Format<T>::Unsigned>(rounded) << Format<T>::mantissa);
}

// Of (e^r - 1 - r) / r^2, for |r| up to half of log 2.
template <class T, int terms>
static constexpr auto exponential_tail =
    fitted<Element<T>, terms>([](int n) { return 1 / factorial(n + 2); }, -0.347L, 0.347L);

// e^x / 2^k - 1
template <class T>
[[gnu::always_inline]] static inline T exponential_fraction(T x, T k) {
  using F = Format<T>;
  const T r = fused<T>(k, -F::ln2[1], fused<T>(k, -F::ln2[0], x));
  return fused<T>(r * r, evaluate(exponential_tail<T, F::exp_terms>, r), r);
}

template <class T>
[[gnu::always_inline]] static inline Exponential<T> split_exponential(T x, T scaling) {
  const T rounded = fused<T>(x, std::numbers::log2e_v<Element<T>>, scaling);
  return {power_of_two(rounded), exponential_fraction(x, rounded - scaling)};
}

// e^x, given a function that makes e^x / 2^k of x and k.
template <class T>
[[gnu::always_inline]] static inline T scaled_exponential(T x, auto reduced) {
  using F = Format<T>;
  constexpr auto log2e = std::numbers::log2e_v<Element<T>>;
  // Arithmetic that underflows is slow, so results that must be 0 skip it.
  const auto vanishes = x < F::exp_least;
  const T bounded = choose<T>(vanishes, 0, choose<T>(x > F::exp_most, F::exp_most, x));
  if constexpr (!std::is_arithmetic_v<T>) {
    if (has_exponent_instructions(x)) {
      const T k = fused<T>(bounded, log2e, rounder<T>) - rounder<T>;
      return choose<T>(vanishes, 0, times_power_of_two(reduced(bounded, k), k));
    }
  }
  const auto shrinks = x < 0;
  const T shift = choose<T>(shrinks, scaling<T, 64>, scaling<T, -1>);
  const T rounded = fused<T>(bounded, log2e, shift);
  const T partly = reduced(bounded, rounded - shift) * power_of_two(rounded);
  return choose<T>(vanishes, 0, partly * choose<T>(shrinks, 0x1p-64, 2));
}

// 1.5 ULP.
template <class T>
[[gnu::always_inline]] static inline T exp(T x) {
  return scaled_exponential(x, [](T bounded, T k) { return 1 + exponential_fraction(bounded, k); });
}

// 2.5 ULP.
template <class T>
[[gnu::always_inline]] static inline T expm1(T x) {
  using F = Format<T>;
  const T capped = choose<T>(x > F::exp_most, F::exp_most, x);
  const auto [half_scale, fraction] =
      split_exponential<T>(choose<T>(x < -F::flat_beyond, -F::flat_beyond, capped), scaling<T, -1>);
  const T result = 2 * fused<T>(half_scale, fraction, half_scale - T(0.5));
  return choose<T>(half_scale == T(0.5), copysign(fraction, x), result);
}

// 3.5 ULP.
template <class T>
[[gnu::always_inline]] static inline T tanh(T x) {
  const T twice = 2 * abs(x);
  const auto [scale, fraction] = split_exponential<T>(
      choose<T>(twice > Format<T>::flat_beyond, Format<T>::flat_beyond, twice), scaling<T, 0>);
  const T grown = fused<T>(scale, fraction, scale - 1);
  return copysign(grown / (grown + 2), x);
}

// |x| = 2^k * (1 + f), where 1 + f lies between the roots of a half and of two.
template <class T>
struct Logarithm {
  T k, f;
};

template <class T>
[[gnu::always_inline]] static inline Logarithm<T> split_logarithm(T x) {
  using F = Format<T>;
  constexpr auto root = std::numbers::sqrt2_v<Element<T>>;
  if constexpr (!std::is_arithmetic_v<T>) {
    if (has_exponent_instructions(x)) {
      const T mantissa = mantissa_of(x);
      const T exponent = exponent_of(x);
      const auto is_low = mantissa < root;
      return {choose<T>(is_low, exponent, exponent + 1),
              choose<T>(is_low, mantissa, mantissa * T(0.5)) - 1};
    }
  }
  constexpr auto smallest = std::numeric_limits<Element<T>>::min();
  const auto is_tiny = abs(x) < smallest;
  const auto bits = reinterpret<Bits<T>>(abs(x) * choose<T>(is_tiny, 0x1p64, 1));
  const Bits<T> shift = (bits - reinterpret<Bits<T>>(T(root / 2))) >> F::mantissa;
  const T k = reinterpret<T>(reinterpret<Bits<T>>(T(rounder<T>)) + shift) - rounder<T>;
  return {k - choose<T>(is_tiny, 64, 0), reinterpret<T>(bits - (shift << F::mantissa)) - 1};
}

// `finite` is the logarithm of x if that is positive and finite.
template <class T>
[[gnu::always_inline]] static inline T with_ends_of_logarithm(T x, T finite) {
  if constexpr (!std::is_arithmetic_v<T>) {
    if (has_exponent_instructions(x)) return mended_logarithm(x, finite);
  }
  constexpr auto infinity = std::numeric_limits<Element<T>>::infinity();
  constexpr auto invalid = std::numeric_limits<Element<T>>::quiet_NaN();
  const T positive = choose<T>(x < infinity, finite, x);
  return choose<T>(x < 0, invalid, choose<T>(x == 0, -infinity, positive));
}

// log(1 + f) = 2 atanh(s), where s = f / (2 + f). This bounds s^2.
static constexpr long double most_logarithm_square = 0.02944L;

// log(1 + f) - f + f^2 / 2. The other terms dominate, and are nearly exact.
template <class T>
[[gnu::always_inline]] static inline T logarithm_rest(T f, T half_square) {
  constexpr auto tail = fitted<Element<T>, Format<T>::log_terms>(
      [](int n) { return 2.0L / (2 * n + 3); }, 0, most_logarithm_square);
  const T s = f / (2 + f);
  return s * fused<T>(s * s, evaluate(tail, s * s), half_square);
}

template <class T>
[[gnu::always_inline]] static inline T finite_logarithm(T x) {
  using F = Format<T>;
  const auto [k, f] = split_logarithm(x);
  const T half_square = T(0.5) * f * f;
  const T rest = logarithm_rest(f, half_square);
  return fused<T>(k, F::ln2[0], f - (half_square - fused<T>(k, F::ln2[1], rest)));
}

// 1 ULP.
template <class T>
[[gnu::always_inline]] static inline T log(T x) {
  return with_ends_of_logarithm(x, finite_logarithm(x));
}

// 2 ULP.
template <class T>
[[gnu::always_inline]] static inline T log1p(T x) {
  const T sum = 1 + x;
  const T finite = finite_logarithm(sum) + (x - (sum - 1)) / sum;
  return choose<T>(x == 0, x, with_ends_of_logarithm(sum, finite));
}

// x - turns * pi
template <class T>
[[gnu::always_inline]] static inline T less_turns(T x, T turns) {
  using F = Format<T>;
  const T near = fused<T>(turns, -F::pi[1], fused<T>(turns, -F::pi[0], x));
  return fused<T>(turns, -F::pi[3], fused<T>(turns, -F::pi[2], near));
}

template <class T>
[[gnu::always_inline]] static inline T negated_if_odd(T x, Bits<T> parity) {
  return reinterpret<T>(reinterpret<Bits<T>>(x) ^ (parity << (8 * sizeof(Element<T>) - 1)));
}

// Of (sin x - x) / x^3, as a series in x^2.
static constexpr long double sine_term(int n) {
  return (n % 2 == 0 ? -1 : 1) / factorial(2 * n + 3);
}

// sin(x - turns * pi), negated if `parity` is odd.
template <class T>
[[gnu::always_inline]] static inline T reduced_sine(T x, T turns, Bits<T> parity) {
  constexpr auto tail = fitted<Element<T>, Format<T>::sin_terms>(sine_term, 0, 2.47L);
  const T r = less_turns(x, turns);
  const T sine = fused<T>(r, r * r * evaluate(tail, r * r), r);
  return negated_if_odd(copysign(choose<T>(abs(sine) > 1, 1, sine), r), parity);
}

// 3 ULP, for |x| up to `reducible`. Callers use the C library beyond.
template <class T>
[[gnu::always_inline]] static inline T sin(T x) {
  const T rounded = fused<T>(x, std::numbers::inv_pi_v<Element<T>>, rounder<T>);
  const T sine = reduced_sine(x, rounded - rounder<T>, low_integer(rounded));
  return choose<T>(x == 0, x, sine);
}

// Like `sin`.
template <class T>
[[gnu::always_inline]] static inline T cos(T x) {
  const T magnitude = abs(x);
  const T rounded = magnitude * std::numbers::inv_pi_v<Element<T>> + T(0.5) + rounder<T>;
  const T cosine = reduced_sine(magnitude, rounded - rounder<T> - T(0.5), low_integer(rounded));
  // Near 0, where the reduction loses most, the series itself is short.
  return choose<T>(magnitude < T(0x1p-14), 1 - T(0.5) * x * x, cosine);
}

// 1.25 ULP. The scale is a power of two that keeps the larger square in range.
template <class T>
[[gnu::always_inline]] static inline T hypot(T x, T y) {
  constexpr bool is_single = sizeof(Element<T>) == 4;
  constexpr Element<T> large = is_single ? 0x1p50 : 0x1p500;
  constexpr Element<T> far = is_single ? 0x1p90 : 0x1p600;
  constexpr Element<T> infinity = std::numeric_limits<Element<T>>::infinity();
  const T larger = choose<T>(abs(x) < abs(y), abs(y), abs(x));
  const T smaller = choose<T>(abs(x) < abs(y), abs(x), abs(y));
  const auto length = [](T a, T b) { return sqrt(fused<T>(a, a, b * b)); };
  return with_shortcut<T>(
      [&] { return (larger < large) & ((larger > 1 / large) | (larger == 0)); },
      [&] { return length(larger, smaller); },
      [&] {
        const T scale = choose<T>(larger > large, 1 / far, choose<T>(larger < 1 / large, far, 1));
        const T back = choose<T>(larger > large, far, choose<T>(larger < 1 / large, 1 / far, 1));
        const T finite = length(larger * scale, smaller * scale) * back;
        return choose<T>(larger == infinity, infinity,
                         choose<T>(smaller == infinity, infinity, finite));
      });
}

// Or else a divisor that is infinite or 0.
template <class T>
[[gnu::always_inline]] static inline auto has_long_quotient(T x, T y) {
  constexpr auto infinity = std::numeric_limits<Element<T>>::infinity();
  const T bound = abs(y) * static_cast<Element<T>>(int64_t{1} << Format<T>::mantissa);
  return choose<T>(abs(x) < choose<T>(bound < infinity, bound, 0), 0, 1) == 1;
}

// Exact without those, given a fused multiply-add. The quotient may have rounded up.
template <class T>
[[gnu::always_inline]] static inline T fmod(T x, T y) {
  const T rest = fused<T>(0 - trunc(abs(x) / abs(y)), abs(y), abs(x));
  return copysign(choose<T>(rest < 0, rest + abs(y), rest), x);
}

// 2 ULP, for f32 only. The coefficients are minimax fits.
template <class T>
[[gnu::always_inline]] static inline T erf(T x) {
  constexpr Polynomial<float, 7> near = {{0.128379166F, -0.37612626F, 0.112836003F, -0.0268544443F,
                                          0.00518953521F, -0.000802084105F, 7.8891193e-05F}};
  constexpr Polynomial<float, 7> log2_of_erfc = {{-2.66841674F, -3.80722427F, -1.2163626F,
                                                  -0.0598728396F, 0.0142695466F, -0.0026346012F,
                                                  0.00026772797F}};
  const T magnitude = choose<T>(abs(x) > 4, 4, abs(x));
  const T small = fused<T>(magnitude, evaluate(near, magnitude * magnitude), magnitude);
  const T logarithm = evaluate(log2_of_erfc, magnitude - 1) * std::numbers::ln2_v<float>;
  const auto [scale, fraction] = split_exponential<T>(logarithm, scaling<T, 0>);
  const T large = 1 - fused<T>(scale, fraction, scale);
  return copysign(choose<T>(magnitude < 1, small, large), x);
}

}  // namespace kiln::cpu::maths
