#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/naive.h"

namespace {

using af::array;
using naive::holds;
using naive::Line;
using naive::matches;

double total(const Line& line) { return std::accumulate(line.begin(), line.end(), 0.0); }
double mean(const Line& line) { return total(line) / static_cast<double>(line.size()); }

double variance(const Line& line) {
  const double centre = mean(line);
  double squares = 0;
  for (const double value : line) squares += (value - centre) * (value - centre);
  return squares / static_cast<double>(line.size());
}

TEST(Statistics, WeightsCountElementsMoreThanOnce) {
  std::mt19937 random(1);
  const naive::Array x = naive::reals({300, 70}, random);
  for (const int dim : {0, 1}) {
    const naive::Array weights =
        naive::whole_numbers(dim == 0 ? af::dim4(300) : af::dim4(1, 70), 0, 3, random);
    const auto repeated = [&](const Line& line) {
      Line result;
      for (size_t at = 0; at < line.size(); ++at)
        result.insert(result.end(), static_cast<size_t>(weights.values[at]), line[at]);
      return result;
    };
    const naive::Array many = map_lines(x, dim, repeated);
    const double count = total(weights.values);
    array means;
    array spreads;
    af::meanvar(means, spreads, naive::to_device(x, f32), naive::to_device(weights, f32),
                AF_VARIANCE_SAMPLE, dim);
    EXPECT_TRUE(matches(means, reduce(many, dim, mean), 1e-6));
    EXPECT_TRUE(matches(spreads * ((count - 1) / count), reduce(many, dim, variance), 1e-6));
  }
}

TEST(Statistics, VarianceSurvivesAMeanOfManyMillions) {
  std::mt19937 random(2);
  const naive::Array x = naive::whole_numbers({100'003}, 16'000'000, 16'000'003, random);
  EXPECT_NEAR(af::var<double>(naive::to_device(x, f32), AF_VARIANCE_POPULATION), variance(x.values),
              1e-4);
  const naive::Array whole = naive::whole_numbers({1000, 2}, 2'000'000'000, 2'000'000'009, random);
  EXPECT_TRUE(matches(af::var(naive::to_device(whole, s32), AF_VARIANCE_POPULATION),
                      reduce(whole, 0, variance), 1e-5));
  const array longest = af::range(af::dim4(3), 0, u64) + 0xfffffffffffffff0ULL;
  EXPECT_DOUBLE_EQ(af::var<double>(longest, AF_VARIANCE_SAMPLE), 1);
}

TEST(Statistics, AResultThatFitsIsGivenThoughItsSumWouldNot) {
  EXPECT_NEAR(af::mean<double>(af::constant(3e38, 100'000)) / 3e38, 1, 1e-6);
  EXPECT_NEAR(af::mean<double>(af::constant(1.5e308, 1000, f64)) / 1.5e308, 1, 1e-14);
  EXPECT_TRUE(holds(af::mean(af::constant(60'000, 5000, f16)), {60'000}));
  EXPECT_EQ(af::mean<double>(af::constant(1 << 30, 4096, s32)), 1 << 30);
  EXPECT_NEAR(af::mean<double>(af::constant(2e-38, 100'000)) / 2e-38, 1, 1e-6);
  const array alternating = (af::range(10'000) % 2 * 2 - 1) * 1e19;
  EXPECT_NEAR(af::var<double>(alternating, AF_VARIANCE_POPULATION) / 1e38, 1, 1e-5);
  EXPECT_TRUE(holds(af::mean(array({2, 2}, {1.F, INFINITY, 1.F, NAN})), {INFINITY, NAN}));
}

TEST(Statistics, SquaresNeitherOverflowNorVanish) {
  std::mt19937 random(4);
  for (const auto& [type, exponent] :
       {std::pair(f32, -120), {f32, -70}, {f32, 70}, {f32, 126}, {f64, -1000}, {f64, 1022}}) {
    const double unit = std::ldexp(1, exponent);
    const array plain = naive::to_device(naive::reals({301, 3}, random), type);
    const array other = plain + af::shift(plain, 1) / 2;
    const array x = plain * unit;
    const naive::Array spreads = reduce(naive::to_host(plain), 0,
                                        [](const Line& line) { return std::sqrt(variance(line)); });
    EXPECT_TRUE(matches(af::stdev(x, AF_VARIANCE_POPULATION) / unit, spreads, 1e-5)) << exponent;
    const array turned = af::complex(x, 0.0).as(type == f32 ? c32 : c64);
    EXPECT_TRUE(matches(af::real(af::stdev(turned, AF_VARIANCE_POPULATION)) / unit, spreads, 1e-5));
    EXPECT_NEAR(af::corrcoef<double>(x, other), af::corrcoef<double>(plain, other), 1e-5);
    EXPECT_NEAR(af::norm(x / 64) / unit * 64 / af::norm(plain), 1, 1e-5);
  }
  EXPECT_NEAR(af::norm(array({3e38F, 3e38F})) / 3e38, std::sqrt(2), 1e-6);
  const array spike = (af::range(10'000) == 0) * 1e20;
  EXPECT_NEAR(af::var<double>(spike, AF_VARIANCE_SAMPLE) / 1e36, 1, 1e-5);
  EXPECT_TRUE(holds(af::cov(spike, spike, AF_VARIANCE_SAMPLE) / 1e36, {1}, 1e-5));
  EXPECT_EQ(af::var<double>(af::constant(1e30, 777), AF_VARIANCE_SAMPLE), 0);
}

TEST(Statistics, FuseWithTheirInputs) {
  const array x = af::range(af::dim4(512, 300)).copy();
  x.eval();
  EXPECT_EQ(naive::launches([&] { af::var(af::sin(x) * 2, AF_VARIANCE_SAMPLE).eval(); }), 1);
  EXPECT_EQ(naive::launches([&] { af::stdev(af::sin(x), AF_VARIANCE_SAMPLE).eval(); }), 1);
  EXPECT_EQ(naive::launches([&] { af::mean(af::sin(x), x).eval(); }), 1);
}

TEST(Statistics, CovarianceAndCorrelationIgnoreALargeOffset) {
  const array x = array({1.F, 2.F, 3.F, 7.F}) + 1.6e7;
  const array y({2.F, 1.F, 4.F, 9.F});
  EXPECT_TRUE(holds(af::cov(x, y, AF_VARIANCE_SAMPLE), {9}, 1e-6));
  EXPECT_NEAR(af::corrcoef<double>(x, y), 27 / std::sqrt(20.75 * 38), 1e-6);
}

TEST(Statistics, CovarianceMeasuresFromEachColumnsMean) {
  std::mt19937 random(9);
  const naive::Array x = naive::whole_numbers({37, 5}, -50, 50, random);
  const naive::Array y = naive::whole_numbers({37, 5}, -50, 50, random);
  const auto total = [](const Line& line) { return std::reduce(line.begin(), line.end()); };
  const auto centred = [&](const naive::Array& all) {
    return naive::zip(all, naive::reduce(all, 0, total),
                      [](double value, double sum) { return value - sum / 37; });
  };
  const naive::Array wanted = naive::reduce(naive::zip(centred(x), centred(y), std::multiplies()),
                                            0, [&](const Line& line) { return total(line) / 36; });
  for (const af::dtype type : {f32, f64, s16, s32}) {
    const array offsets = (af::range(af::dim4(1, 5), 1) * 5000).as(type);
    const array a = naive::to_device(x, type) + offsets;
    const array b = naive::to_device(y, type) - offsets;
    EXPECT_TRUE(matches(af::cov(a, b, AF_VARIANCE_SAMPLE), wanted, 1e-5)) << type;
    EXPECT_TRUE(matches(af::cov(a, a, AF_VARIANCE_POPULATION),
                        naive::to_host(af::var(a, AF_VARIANCE_POPULATION, 0)), 1e-5));
  }
}

TEST(Histogram, CountsEachImage) {
  std::mt19937 random(3);
  for (const auto& [length, bins] :
       {std::pair(50, 7), {40'000, 256}, {3000, 5000}, {70'000, 4096}}) {
    const naive::Array x = naive::whole_numbers({length, 1, 2}, -5, bins + 5, random);
    const auto counts = [bins = bins](const Line& line) {
      Line result(bins);
      for (const double value : line) ++result[std::clamp(static_cast<int>(value), 0, bins - 1)];
      return result;
    };
    EXPECT_TRUE(
        matches(af::histogram(naive::to_device(x, f32), bins, 0, bins), map_lines(x, 0, counts)));
  }
}

}  // namespace
