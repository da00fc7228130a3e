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
#else
constexpr auto sine = sinl;
constexpr auto cosine = cosl;
#endif

const Bound bounds[] = {{Op::exp, expl, 1.5}, {Op::expm1, expm1l, 2.5}, {Op::tanh, tanhl, 3.5},
                        {Op::log, logl, 1},   {Op::sin, sine, 3},       {Op::cos, cosine, 3},
                        {Op::erf, erfl, 2},   {Op::round, roundl, 0}};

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
  while (values.size() < 400'000) {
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
    const Source source = {in.data()};
    set.arithmetic(op, type, type).on_lanes(out.data(), &source, static_cast<int>(in.size()));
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

template <class T, class Bits>
void check_hypot(DType type) {
  const std::vector<T> first = arguments<T, Bits>();
  const auto count = static_cast<int>(first.size());
  // Each meets one of its own kind, and then one of another.
  for (const int distance : {5, 1}) {
    std::vector<T> second = first;
    std::ranges::rotate(second, second.begin() + distance);
    for (const Routines* set : {&routines(), &baseline_routines}) {
      std::vector<T> got(count);
      const Source sources[] = {{first.data()}, {second.data()}};
      set->arithmetic(Op::hypot, type, type).on_lanes(got.data(), sources, count);
      for (int at = 0; at < count; ++at) {
        ASSERT_LE(error_in_ulps(got[at], hypotl(first[at], second[at])), 1.25)
            << std::hexfloat << first[at] << " and " << second[at] << " with " << set->name;
      }
    }
  }
}

TEST(CpuMaths, HypotKeepsItsBound) {
  check_hypot<float, uint32_t>(DType::f32);
  check_hypot<double, uint64_t>(DType::f64);
}

TEST(CpuMaths, AHugeAngleIsReducedExactly) {
  const std::vector<double> in(chunk, 1e22);
  std::vector<double> out(chunk);
  const Source source = {in.data()};
  routines().arithmetic(Op::sin, DType::f64, DType::f64).on_lanes(out.data(), &source, chunk);
  EXPECT_DOUBLE_EQ(out[0], -0.8522008497671888);
}

TEST(CpuMaths, FloatsKeepTheirBounds) { check_bounds<float, uint32_t>(DType::f32); }
TEST(CpuMaths, DoublesKeepTheirBounds) { check_bounds<double, uint64_t>(DType::f64); }

}  // namespace
}  // namespace kiln::cpu
