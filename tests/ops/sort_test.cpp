#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "support/naive.h"

namespace {

using af::array;
using naive::holds;
using naive::Line;
using naive::matches;
using naive::refuses;

// Along dim 0 these lie on both sides of a lane's items, a tile, each merge, and a tuned routine.
const af::dim4 shapes[] = {{1, 3},     {2, 5000}, {7, 3, 2, 5}, {8, 300},  {9, 257},   {100, 41},
                           {1025, 3},  {2047, 2}, {2048, 2},    {2049, 3}, {4097, 2},  {8193},
                           {24577, 2}, {65535},   {65537},      {200'003}, {70'001, 3}};

Line origins_of(const Line& line, bool ascends) {
  Line origins(line.size());
  std::iota(origins.begin(), origins.end(), 0);
  std::ranges::stable_sort(origins, [&](double a, double b) {
    const double x = line[static_cast<size_t>(a)];
    const double y = line[static_cast<size_t>(b)];
    return !std::isnan(x) && (std::isnan(y) || (ascends ? x < y : x > y));
  });
  return origins;
}

Line sorted(const Line& line, bool ascends) {
  Line values = origins_of(line, ascends);
  for (double& value : values) value = line[static_cast<size_t>(value)];
  return values;
}

double middle(const Line& line) {
  const Line values = sorted(line, true);
  return (values[(line.size() - 1) / 2] + values[line.size() / 2]) / 2;
}

void expect_sorts(const naive::Array& x, af::dtype type, int dim, bool ascends) {
  const array on_device = naive::to_device(x, type);
  const auto wanted = map_lines(x, dim, [&](const Line& line) { return sorted(line, ascends); });
  EXPECT_TRUE(matches(af::sort(on_device, dim, ascends), wanted)) << type << " along " << dim;
  array values;
  array origins;
  af::sort(values, origins, on_device, dim, ascends);
  EXPECT_EQ(values.type(), type);
  EXPECT_TRUE(matches(values, wanted)) << type << " along " << dim;
  EXPECT_TRUE(matches(
      origins, map_lines(x, dim, [&](const Line& line) { return origins_of(line, ascends); })))
      << type << " along " << dim;
}

TEST(Sort, IsStableAcrossEveryBoundary) {
  std::mt19937 random(1);
  bool ascends = false;
  for (const af::dim4& dims : shapes) {
    const naive::Array x = naive::whole_numbers(dims, -3000, 3000, random);
    ascends = !ascends;
    expect_sorts(x, f32, 0, ascends);
    expect_sorts(x, s64, 0, !ascends);
    expect_sorts(x, f32, 1, ascends);
  }
}

TEST(Sort, TakesEveryTypeAndDim) {
  std::mt19937 random(2);
  int dim = 0;
  for (const af::dtype type : naive::real_types) {
    const bool is_unsigned = type == u8 || type == u16 || type == u32 || type == u64;
    const naive::Array x =
        naive::whole_numbers({11, 9, 5, 13}, is_unsigned ? 0 : -128, 127, random);
    expect_sorts(x, type, dim++ % 4, true);
    expect_sorts(x, type, dim % 4, false);
  }
  expect_sorts(naive::whole_numbers({50}, 0, 1, random), b8, 0, false);
}

TEST(Sort, TakesPatternsThatFoolSampling) {
  for (const dim_t period : {1, 2, 256, 150'000}) {
    const auto element = [&](const naive::At& at) { return -static_cast<double>(at[0] % period); };
    expect_sorts(naive::generate({150'000}, element), s32, 0, true);
  }
}

TEST(Sort, PutsNaNLast) {
  const naive::Array x = {{9}, {0, NAN, INFINITY, -0.0, -NAN, -INFINITY, 0, -1, -0.0}};
  for (const af::dtype type : {f16, kiln::bf16, f32, f64}) {
    expect_sorts(x, type, 0, true);
    expect_sorts(x, type, 0, false);
  }
  array values;
  array origins;
  af::sort(values, origins, array({0.F, -0.F, 0.F}));
  EXPECT_TRUE(holds(af::sign(values), {0, 1, 0}));
}

TEST(Sort, KeepsTheEndsOfEachRange) {
  const long long numbers[] = {INT64_MAX, -1, INT64_MIN, INT64_MAX - 1, INT64_MAX};
  std::array<long long, 5> got{};
  array values;
  array origins;
  af::sort(values, origins, array(5, numbers));
  values.host(got.data());
  EXPECT_EQ(got, (std::array<long long, 5>{INT64_MIN, -1, INT64_MAX - 1, INT64_MAX, INT64_MAX}));
  EXPECT_TRUE(holds(origins, {2, 1, 3, 0, 4}));
}

TEST(Sort, ByKeyCarriesAnyValuesAndLeavesItsInputs) {
  const array keys({3U, 1U, 3U, 0U});
  const array values = af::complex(af::range(4), -af::range(4));
  array sorted_keys;
  array sorted_values;
  af::sort(sorted_keys, sorted_values, keys, values, 0, false);
  EXPECT_TRUE(holds(af::imag(sorted_values), {0, -2, -1, -3}));
  EXPECT_TRUE(holds(af::sort(keys), {0, 1, 3, 3}));
  EXPECT_TRUE(holds(keys, {3, 1, 3, 0}));
  EXPECT_TRUE(refuses([&] { af::sort(values); }, AF_ERR_TYPE, {"c32[4 1 1 1]", "real"}));
}

TEST(Topk, IsTheStartOfAStableSort) {
  std::mt19937 random(3);
  for (const af::dim4& dims :
       {af::dim4(5, 3), af::dim4(300, 40), af::dim4(3, 5001), af::dim4(100'003, 2)}) {
    const naive::Array x = naive::whole_numbers(dims, 0, 900, random);
    const array on_device = naive::to_device(x, dims[0] == 300 ? u64 : f32);
    for (const int dim : {0, 1}) {
      for (const dim_t k : {dim_t{1}, std::min<dim_t>(300, dims[dim] / 3 + 1), dims[dim]}) {
        const bool ascends = k % 2 == 0;
        const auto first = [&](const auto& whole) {
          return map_lines(x, dim, [&](const Line& line) {
            Line result = whole(line, ascends);
            result.resize(k);
            return result;
          });
        };
        array values;
        array origins;
        af::topk(values, origins, on_device, static_cast<int>(k), dim,
                 ascends ? AF_TOPK_MIN : AF_TOPK_MAX);
        EXPECT_TRUE(matches(values, first(sorted))) << k;
        EXPECT_TRUE(matches(origins, first(origins_of))) << k;
      }
    }
  }
}

TEST(Topk, NeverChoosesPastTheEnd) {
  array values;
  array origins;
  af::topk(values, origins, af::constant(0, 5003, u32), 3, 0, AF_TOPK_MAX);
  EXPECT_TRUE(holds(origins, {0, 1, 2}));
  af::topk(values, origins, af::range(5003), 3);
  EXPECT_TRUE(holds(origins, {5002, 5001, 5000}));
  EXPECT_TRUE(refuses([&] { af::topk(values, origins, af::range(4), 5); }, AF_ERR_ARG, {"k is 5"}));
}

TEST(Median, IsTheMiddleOfEachLine) {
  std::mt19937 random(4);
  for (const af::dim4& dims : {af::dim4(2, 9), af::dim4(32, 33), af::dim4(301, 300),
                               af::dim4(1024, 3), af::dim4(32'769, 2), af::dim4(100'000)}) {
    const naive::Array spread = naive::reals(dims, random);
    const naive::Array tied = naive::whole_numbers(dims, -4, 4, random);
    for (const int dim : {0, 1}) {
      EXPECT_TRUE(
          matches(af::median(naive::to_device(spread, f64), dim), reduce(spread, dim, middle)));
      EXPECT_TRUE(matches(af::median(naive::to_device(spread, f32), dim),
                          reduce(spread, dim, middle), 1e-7));
      EXPECT_TRUE(matches(af::median(naive::to_device(tied, s16), dim), reduce(tied, dim, middle)));
    }
  }
}

TEST(Median, KeepsToTheEdgesOfItsType) {
  EXPECT_FLOAT_EQ(af::median<float>(array({3e38F, 3.2e38F})), 3.1e38F);
  EXPECT_EQ(af::median<double>(array({2'000'000'001, 2'000'000'002})), 2'000'000'001.5);
  EXPECT_TRUE(holds(af::median(array({3, 2}, {1.F, -NAN, 2.F, 5.F, INFINITY, 7.F})), {NAN, 7}));
}

TEST(Sets, MatchTheStandardLibrary) {
  std::mt19937 random(5);
  for (const dim_t length : {1, 50, 30'001}) {
    const int most = static_cast<int>(length);
    const naive::Array a = naive::whole_numbers({length}, -most, most, random);
    const naive::Array b = naive::whole_numbers({1, length + 3}, 0, 2 * most, random);
    const std::set first(a.values.begin(), a.values.end());
    const std::set second(b.values.begin(), b.values.end());
    Line either;
    Line both;
    std::ranges::set_union(first, second, std::back_inserter(either));
    std::ranges::set_intersection(first, second, std::back_inserter(both));
    const array x = naive::to_device(a, s32);
    const array y = naive::to_device(b, s32);
    EXPECT_TRUE(holds(af::setUnique(y), {second.begin(), second.end()}));
    EXPECT_TRUE(holds(af::setUnique(af::sort(x), true), {first.begin(), first.end()}));
    EXPECT_TRUE(holds(af::setUnion(x, y), either));
    EXPECT_TRUE(holds(af::setIntersect(x, y), both));
    EXPECT_TRUE(holds(af::setIntersect(af::setUnique(x), af::setUnique(y), true), both));
  }
  EXPECT_TRUE(holds(af::setUnion(array(), array({2.F, 1.F, 2.F})), {1, 2}));
  EXPECT_TRUE(af::setIntersect(array(), af::range(3)).isempty());
}

}  // namespace
