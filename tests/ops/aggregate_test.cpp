#include <kiln/aggregate.h>

#include <algorithm>
#include <cmath>

#include "support/differences.h"

namespace {

using af::array;
using af::dim4;
using naive::holds;
using naive::Line;
using naive::matches;
using naive::refuses;

TEST(Aggregate, ScatterCombinesEveryValueAndPassesOverStrays) {
  using Scatter = array (*)(const array&, const array&, const array&, int);
  using Merge = double (*)(double, double);
  const std::array<std::pair<Scatter, Merge>, 3> kinds = {
      {{kiln::scatter_add, [](double a, double b) { return a + b; }},
       {kiln::scatter_min, [](double a, double b) { return std::min(a, b); }},
       {kiln::scatter_max, [](double a, double b) { return std::max(a, b); }}}};
  std::mt19937 random(1);
  const naive::Array target = naive::whole_numbers({37, 5, 41}, -9, 9, random);
  for (const int dim : {0, 1, 2}) {
    dim4 dims = target.dims;
    dims[dim] = 301;
    const naive::Array positions = naive::whole_numbers(301, -2, 42, random);
    const naive::Array values = naive::whole_numbers(dims, -20, 20, random);
    for (const auto& [scatter, merge] : kinds) {
      naive::Array wanted = target;
      naive::for_each(dims, [&, merge = merge](const naive::At& from) {
        naive::At to = from;
        to[dim] = static_cast<dim_t>(positions.values[from[dim]]);
        if (to[dim] >= 0 && to[dim] < target.dims[dim])
          wanted.values[wanted.position(to)] = merge(wanted[to], values[from]);
      });
      for (const af::dtype type : {f32, s16}) {
        const array in = naive::to_device(target, type);
        const array got = scatter(in, naive::to_device(positions, type == f32 ? s32 : s8),
                                  naive::to_device(values, type), dim);
        EXPECT_EQ(got.type(), type);
        EXPECT_TRUE(matches(got, wanted));
        EXPECT_TRUE(matches(in, target));
      }
    }
  }
}

TEST(Aggregate, ScatterStretchesValuesAndSpreadsNaN) {
  const array positions = {2, 0, 2};
  EXPECT_TRUE(holds(kiln::scatter_add(af::constant(0, 3, 2), positions, af::range(dim4(1, 2), 1)),
                    {0, 0, 0, 1, 0, 2}));
  const array least = kiln::scatter_min(af::constant(5, 3), positions, array({NAN, 1.0F, 1.0F}));
  EXPECT_TRUE(holds(af::isNaN(least), {0, 0, 1}));
}

TEST(Aggregate, SumsOfManySinglesKeepTheirDigits) {
  const array totals = kiln::bincount(af::constant(1, 1 << 20, u8), af::constant(0.1, 1 << 20));
  EXPECT_TRUE(holds(totals / (1 << 20), {0, 0.1}, 1e-5));
}

TEST(Aggregate, BincountCountsAndWeighs) {
  const array labels = {3, -1, 0, 3, 5};
  EXPECT_EQ(kiln::bincount(labels).type(), u32);
  EXPECT_TRUE(holds(kiln::bincount(labels), {1, 0, 0, 2, 0, 1}));
  EXPECT_TRUE(holds(kiln::bincount(labels, 4), {1, 0, 0, 2}));
  EXPECT_TRUE(holds(kiln::bincount(labels, af::range(5) + 1, 4), {3, 0, 0, 5}));
  EXPECT_TRUE(holds(kiln::bincount(array(), 2), {0, 0}));
  EXPECT_TRUE(kiln::bincount(array()).isempty());
}

TEST(Aggregate, QuantilesAreThoseOfTheSortedLine) {
  std::mt19937 random(2);
  for (const Line& fractions : {Line{0.3}, Line{1, 0, 0.55, 0.3}}) {
    const auto wanted = [&](Line line) {
      std::sort(line.begin(), line.end());
      Line result;
      for (const double fraction : fractions) {
        const double place = fraction * static_cast<double>(line.size() - 1);
        result.push_back(std::lerp(line[static_cast<size_t>(place)],
                                   line[static_cast<size_t>(std::ceil(place))],
                                   place - std::floor(place)));
      }
      return result;
    };
    const naive::Array x = naive::reals({2003, 6}, random);
    for (const int dim : {0, 1, 2}) {
      EXPECT_TRUE(matches(kiln::quantiles(naive::to_device(x, f32), fractions, dim),
                          map_lines(x, dim, wanted), 1e-6));
    }
  }
}

TEST(Aggregate, QuantileMethodsAndSpecialValues) {
  const array x = {40, 10, 30, 20};
  EXPECT_TRUE(holds(kiln::quantiles(x, {0.25, 0.5}, 0, KILN_QUANTILE_LOWER), {10, 20}));
  EXPECT_TRUE(holds(kiln::quantiles(x, {0.25, 0.5}, 0, KILN_QUANTILE_HIGHER), {20, 30}));
  EXPECT_TRUE(holds(kiln::quantiles(x, {0.1, 0.5}, 0, KILN_QUANTILE_NEAREST), {10, 30}));
  EXPECT_TRUE(holds(kiln::quantiles(x, {0.25, 1}, 0, KILN_QUANTILE_MIDPOINT), {15, 40}));
  EXPECT_TRUE(holds(af::isInf(kiln::quantiles(array({1.0F, INFINITY}), {0, 0.5, 1})), {0, 1, 1}));
  EXPECT_TRUE(holds(af::isNaN(kiln::quantiles(array({1.0F, NAN, 2.0F}), {0})), {1}));
}

TEST(Aggregate, Gradients) {
  if (!af::isDoubleAvailable(af::getDevice())) GTEST_SKIP();
  const array positions = {2, 0, 2, 9, 1, 2};
  for (const auto scatter : {kiln::scatter_add, kiln::scatter_max}) {
    EXPECT_TRUE(naive::agrees_with_differences(
        {dim4(3, 2), dim4(6, 2),
         [&](const array& x, const array& y) { return scatter(x, positions, y * y, 0); }}));
  }
  EXPECT_TRUE(naive::agrees_with_differences({dim4(9, 2), [](const array& x) {
                                                return kiln::quantiles(x, {0.25, 0.6});
                                              }}));
}

TEST(Aggregate, Mistakes) {
  const array x = af::range(4);
  const array positions = {0, 1};
  EXPECT_TRUE(refuses([&] { kiln::scatter_add(x, x, x); }, AF_ERR_TYPE, {"positions"}));
  EXPECT_TRUE(refuses([&] { kiln::scatter_add(x, positions, x); }, AF_ERR_SIZE, {"values"}));
  EXPECT_TRUE(refuses([&] { kiln::scatter_add(x, positions, positions); }, AF_ERR_DIFF_TYPE));
  EXPECT_TRUE(refuses([&] { kiln::bincount(positions, x); }, AF_ERR_SIZE, {"weights"}));
  EXPECT_TRUE(refuses([&] { kiln::bincount(positions, -1); }, AF_ERR_ARG, {"bins"}));
  EXPECT_TRUE(refuses([&] { kiln::quantiles(x, {1.5}); }, AF_ERR_ARG, {"1.5"}));
  EXPECT_TRUE(refuses([&] { kiln::quantiles(array(), {0.5}); }, AF_ERR_ARG));
}

}  // namespace
