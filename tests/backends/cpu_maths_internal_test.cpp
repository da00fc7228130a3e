// Holds the CPU's own functions to the bounds that maths.h states, on every instruction set.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <random>

#include "backends/cpu/routines.h"

namespace kiln::cpu {
namespace {

using ir::Op;

struct Bound {
  Op op;
  long double (*exact)(long double);
  double ulps;
};

#ifdef _WIN32  // MinGW's sinl and cosl have only the x87's 66 bits of pi.
long double sine(long double x) { return std::sin(static_cast<double>(x)); }
long double cosine(long double x) { return std::cos(static_cast<double>(x)); }
long double tangent(long double x) { return std::tan(static_cast<double>(x)); }
#else
constexpr auto tangent = tanl;
constexpr auto sine = sinl;
constexpr auto cosine = cosl;
#endif

const Bound bounds[] = {{Op::exp, expl, 1.5},   {Op::expm1, expm1l, 2.5}, {Op::tanh, tanhl, 3.5},
                        {Op::log, logl, 1},     {Op::sin, sine, 3},       {Op::cos, cosine, 3},
                        {Op::erf, erfl, 2},     {Op::round, roundl, 0},   {Op::tan, tangent, 4},
                        {Op::log1p, log1pl, 2}, {Op::log2, log2l, 2},     {Op::log10, log10l, 2},
                        {Op::cbrt, cbrtl, 1},   {Op::atan, atanl, 3},     {Op::asin, asinl, 3},
                        {Op::acos, acosl, 2},   {Op::sinh, sinhl, 3},     {Op::cosh, coshl, 2},
                        {Op::asinh, asinhl, 3}, {Op::acosh, acoshl, 3},   {Op::atanh, atanhl, 3}};

// Every magnitude, the range where the functions bend, and the neighbours of multiples of pi / 2.
template <class T, class Bits>
std::vector<T> arguments() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values = {0,
                           -T{0},
                           Limits::infinity(),
                           -Limits::infinity(),
                           Limits::quiet_NaN(),
                           Limits::denorm_min(),
                           Limits::max()};
  std::mt19937_64 random(1);
  while (values.size() < 200'000) {
    const auto unit = static_cast<T>(static_cast<double>(random() >> 11) * 0x1p-52 - 1);
    const auto quarter_turns =
        static_cast<long double>(random() % (sizeof(T) == 4 ? 4000 : 4'000'000));
    values.insert(values.end(), {std::bit_cast<T>(static_cast<Bits>(random())), unit, unit * 6,
                                 unit * 800, static_cast<T>(quarter_turns * acosl(0))});
  }
  values.resize(values.size() / chunk * chunk);
  return values;
}

template <class T>
double error_in_ulps(T got, long double exact) {
  const auto rounded = static_cast<T>(exact);
  if (!std::isfinite(rounded) || exact == 0) {
    const bool is_same = std::isnan(rounded)
                             ? std::isnan(got)
                             : got == rounded && std::signbit(got) == std::signbit(rounded);
    return is_same ? 0 : INFINITY;
  }
  const int exponent = std::max(std::ilogb(exact), std::numeric_limits<T>::min_exponent - 1);
  return static_cast<double>(fabsl(got - exact) /
                             ldexpl(1, exponent + 1 - std::numeric_limits<T>::digits));
}

template <class T, class Bits>
void check_bounds(DType type) {
  const std::vector<T> in = arguments<T, Bits>();
  const auto computed = [&](const Routines& set, Op op) {
    std::vector<T> out(in.size());
    const Source sources[] = {{in.data()}, {in.data()}};
    set.arithmetic(op, type, type).on_lanes(out.data(), sources, static_cast<int>(in.size()));
    return out;
  };
  for (const Bound& bound : bounds) {
    for (const Routines* set : {&routines(), &baseline_routines}) {
      const std::vector<T> got = computed(*set, bound.op);
      for (size_t index = 0; index < in.size(); ++index) {
        ASSERT_LE(error_in_ulps(got[index], bound.exact(in[index])), bound.ulps)
            << describe(bound.op) << " of " << std::hexfloat << in[index] << " with " << set->name;
      }
    }
  }
}

// All pairs of special numbers, some of every kind, and powers whose results span the whole range.
template <class T, class Bits>
std::array<std::vector<T>, 2> argument_pairs() {
  using Limits = std::numeric_limits<T>;
  std::array<std::vector<T>, 2> pairs;
  const auto add = [&](T a, T b) {
    pairs[0].push_back(a);
    pairs[1].push_back(b);
  };
  const T special[] = {0,
                       0.5,
                       1,
                       2,
                       3,
                       2.5,
                       Limits::denorm_min(),
                       Limits::max(),
                       Limits::infinity(),
                       Limits::quiet_NaN()};
  for (const T a : special) {
    for (const T b : special) {
      for (const int signs : {0, 1, 2, 3}) add(signs < 2 ? a : -a, signs % 2 == 0 ? b : -b);
    }
  }
  const std::vector<T> all = arguments<T, Bits>();
  for (size_t at = 0; at + 5 < all.size() / 2; ++at) {
    add(all[at], all[at + 5]);
    add(all[at], at % 2 == 0 ? all[at + 1] : std::round(all[at + 1]));
    add(std::abs(all[at]), std::log(Limits::max()) * std::sin(at) / std::log(std::abs(all[at])));
  }
  for (std::vector<T>& side : pairs) side.resize(side.size() / chunk * chunk);
  return pairs;
}

template <class T, class Bits>
void check_pairs(DType type, Op op, long double (*exact)(long double, long double), double ulps) {
  const auto [first, second] = argument_pairs<T, Bits>();
  const auto count = static_cast<int>(first.size());
  std::vector<long double> wanted(count);
  std::ranges::transform(first, second, wanted.begin(), exact);
  for (const Routines* set : {&routines(), &baseline_routines}) {
    std::vector<T> got(count);
    const Source sources[] = {{first.data()}, {second.data()}};
    set->arithmetic(op, type, type).on_lanes(got.data(), sources, count);
    for (int at = 0; at < count; ++at) {
      ASSERT_LE(error_in_ulps(got[at], wanted[at]), ulps)
          << describe(op) << " of " << std::hexfloat << first[at] << " and " << second[at]
          << " with " << set->name;
    }
  }
}

TEST(CpuMaths, FunctionsOfTwoKeepTheirBounds) {
  for (const auto& [op, exact, ulps] : {std::tuple(Op::hypot, &hypotl, 1.25),
                                        {Op::pow, &powl, 1.25},
                                        {Op::atan2, &atan2l, 3.0},
                                        {Op::rem, &fmodl, 0.0}}) {
    check_pairs<float, uint32_t>(DType::f32, op, exact, ulps);
    check_pairs<double, uint64_t>(DType::f64, op, exact, ulps);
  }
}

template <class T, class Bits>
void check_exact_results(DType type) {
  for (const Routines* set : {&routines(), &baseline_routines}) {
    const auto of = [&](Op op, T a, T b = 0) {
      const int64_t bits =
          set->arithmetic(op, type, type).on_one(std::bit_cast<Bits>(a), std::bit_cast<Bits>(b));
      return std::bit_cast<T>(static_cast<Bits>(bits));
    };
    for (int whole = 2; whole < 3000; ++whole) {
      const auto base = static_cast<T>(whole);
      T exponent = 1;
      for (T power = base; power < 1 / std::numeric_limits<T>::epsilon();
           power *= base, ++exponent) {
        ASSERT_EQ(of(Op::pow, base, exponent), power);
        ASSERT_TRUE(exponent != 2 || of(Op::pow, power, 0.5) == base) << power;
        ASSERT_TRUE(exponent != 3 || of(Op::cbrt, power) == base) << power;
        ASSERT_TRUE(base != 2 || of(Op::log2, power) == exponent) << power;
        ASSERT_TRUE(base != 10 ||
                    (of(Op::log10, power) == exponent && of(Op::log10, 1 / power) == -exponent))
            << power;
      }
    }
  }
}

TEST(CpuMaths, WholePowersAndTheirInversesAreExact) {
  check_exact_results<float, uint32_t>(DType::f32);
  check_exact_results<double, uint64_t>(DType::f64);
}

TEST(CpuMaths, AHugeAngleIsReducedExactly) {
  const std::vector<double> in(chunk, 1e22);
  std::vector<double> out(chunk);
  const Source sources[] = {{in.data()}, {in.data()}};
  routines().arithmetic(Op::sin, DType::f64, DType::f64).on_lanes(out.data(), sources, chunk);
  EXPECT_DOUBLE_EQ(out[0], -0.8522008497671888);
}

TEST(CpuMaths, FloatsKeepTheirBounds) { check_bounds<float, uint32_t>(DType::f32); }
TEST(CpuMaths, DoublesKeepTheirBounds) { check_bounds<double, uint64_t>(DType::f64); }

}  // namespace
}  // namespace kiln::cpu
