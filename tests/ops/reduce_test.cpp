#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/naive.h"

namespace {

using af::array;
using naive::holds;
using naive::matches;
using Line = std::vector<double>;

double total(const Line& line) { return std::accumulate(line.begin(), line.end(), 0.0); }

// Between them, along either dim, these reach every schedule and its ragged edges.
const af::dim4 shapes[] = {{1, 1},     {7, 3, 2},  {33, 70},   {128, 129},   {1000, 37},
                           {4096, 20}, {3, 50001}, {70001, 2}, {300, 5, 300}};

TEST(Reduce, EverySchedulePassesOverEveryElementOnce) {
  std::mt19937 random(1);
  for (const af::dim4& dims : shapes) {
    const naive::Array x = naive::whole_numbers(dims, -50, 50, random);
    const array on_device = naive::to_device(x, f32);
    for (const int dim : {0, 1}) {
      EXPECT_TRUE(matches(af::sum(on_device, dim), reduce(x, dim, total)));
      array least;
      array position;
      af::min(least, position, on_device, dim);
      EXPECT_TRUE(matches(position, reduce(x, dim, [](const Line& line) {
                            return line.rend() - std::min_element(line.rbegin(), line.rend()) - 1;
                          })));
      EXPECT_TRUE(
          matches(least, reduce(x, dim, [](const Line& line) { return std::ranges::min(line); })));
    }
    EXPECT_EQ(af::sum<double>(on_device), total(x.values));
  }
}

TEST(Reduce, DependentReductionsShareARow) {
  std::mt19937 random(2);
  for (const af::dim4& dims : shapes) {
    const naive::Array x = naive::reals(dims, random);
    const array on_device = naive::to_device(x, f32);
    for (const int dim : {0, 1}) {
      const naive::Array odds =
          zip(x, reduce(x, dim, [](const Line& line) { return std::ranges::max(line); }),
              [](double a, double b) { return std::exp(a - b); });
      const naive::Array wanted = zip(odds, reduce(odds, dim, total), [&](double a, double b) {
        return a / b * static_cast<double>(dims[dim]);
      });
      const array e = af::exp(on_device - af::max(on_device, dim));
      EXPECT_TRUE(matches(e / af::mean(e, dim), wanted, 1e-5));
    }
  }
}

TEST(Reduce, RunningSumsCrossTheirPieces) {
  std::mt19937 random(3);
  for (const af::dim4& dims : shapes) {
    const naive::Array x = naive::whole_numbers(dims, 0, 9, random);
    for (const int dim : {0, 1}) {
      naive::Array wanted = x;
      naive::for_each(dims, [&](naive::At at) {
        double& sum = wanted.values[wanted.position(at)];
        if (at[dim]-- > 0) sum += wanted[at];
      });
      EXPECT_TRUE(matches(af::accum(naive::to_device(x, u8), dim), wanted));
    }
  }
}

TEST(Reduce, EveryTypeGivesItsOwnResultType) {
  const std::pair<af::dtype, af::dtype> sums[] = {{f16, f32}, {f32, f32}, {f64, f64}, {s8, s32},
                                                  {u8, u32},  {s16, s32}, {u16, u32}, {s32, s32},
                                                  {u32, u32}, {s64, s64}, {u64, u64}};
  for (const auto& [type, wide] : sums) {
    const array x = array{100, 3, 100, 0}.as(type);
    EXPECT_EQ(af::sum(x).type(), wide);
    EXPECT_EQ(af::max(x).type(), type);
    EXPECT_TRUE(holds(af::join(0, af::sum(x), af::product(x(af::seq(3))), af::max(x).as(wide),
                               af::count(x).as(wide)),
                      {203, 30000, 100, 3}));
    EXPECT_FALSE(af::allTrue<bool>(x));
    EXPECT_TRUE(af::anyTrue<bool>(x));
    EXPECT_DOUBLE_EQ(af::mean<double>(x), 50.75);
  }
}

TEST(Reduce, ComplexNumbersOrderByMagnitude) {
  const af::cfloat values[] = {{1, 1}, {0, -3}, {2, 0}, {0, 3}};
  const array z(4, values);
  af::cfloat best;
  unsigned position = 0;
  af::max(&best, &position, z);
  EXPECT_EQ(best, values[1]);
  EXPECT_EQ(position, 1);
  EXPECT_EQ(af::min<af::cfloat>(z), values[0]);
  EXPECT_EQ(af::sum<af::cfloat>(z), af::cfloat(3, 1));
  EXPECT_EQ(af::product<af::cfloat>(af::constant(af::cfloat(0, 1), 100001)), af::cfloat(0, 1));
}

TEST(Reduce, ExtremesPassOverNaN) {
  const array x(af::dim4(3, 2), {NAN, 2.F, 1.F, NAN, NAN, NAN});
  array best;
  array position;
  af::max(best, position, x, 0);
  EXPECT_TRUE(holds(best, {2, -INFINITY}));
  EXPECT_TRUE(holds(position, {1, 0}));
  EXPECT_TRUE(holds(af::min(x, 0), {1, INFINITY}));
  EXPECT_TRUE(std::isnan(af::sum<float>(x)));
  EXPECT_EQ(af::sum<float>(x, 10), 43);
}

TEST(Reduce, LongFloatTotalsDoNotDrift) {
  const dim_t count = dim_t{1} << 26;
  EXPECT_NEAR(af::sum<double>(af::constant(0.1, count)) / count, 0.1, 1e-6);
  EXPECT_TRUE(holds(af::mean(af::constant(0.1, 2, count / 4), 1), {0.1, 0.1}, 1e-6));
}

TEST(Reduce, DeviationSurvivesALargeMean) {
  const array x = af::tile(array{9999.F, 10001.F}, 500);
  EXPECT_NEAR(af::stdev<double>(x, AF_VARIANCE_POPULATION), 1, 1e-6);
  EXPECT_TRUE(holds(af::stdev(array{1, 3, 5}, AF_VARIANCE_SAMPLE), {2}));
}

TEST(Reduce, PositionsPastTwoBillionWork) {
  const dim_t side = 1 << 16;
  const array numbers = af::iota({side, side + 1}, 1, s64);
  EXPECT_EQ(af::max<long long>(numbers(af::span, af::seq(side - 1.0, side))),
            side * (side + 1) - 1);
}

TEST(Reduce, EmptyArrays) {
  EXPECT_EQ(af::sum<float>(array()), 0);
  EXPECT_EQ(af::count(array()).type(), u32);
  EXPECT_TRUE(af::accum(array()).isempty());
  EXPECT_TRUE(
      naive::refuses([] { af::max<float>(array()); }, AF_ERR_ARG, {"af_max_all", "f32[0 1 1 1]"}));
}

}  // namespace
