// A total of inexact numbers has the same bits in whatever kernel it is computed.
#include <algorithm>
#include <numeric>

#include "support/naive.h"

namespace {

using af::array;
using af::dim4;

struct Case {
  dim4 dims;
  int dim;
};

std::ostream& operator<<(std::ostream& stream, const Case& each) {
  return stream << each.dims[0] << "x" << each.dims[1] << " along " << each.dim;
}

std::vector<double> values(const array& x) { return naive::to_host(x).values; }

class OneValue : public testing::TestWithParam<Case> {
 protected:
  const dim4 dims = GetParam().dims;
  const int dim = GetParam().dim;

  // The same numbers each time, and still to be drawn.
  array lazy() const {
    af::randomEngine engine(AF_RANDOM_ENGINE_PHILOX, 7);
    return af::randu(dims, f32, engine) - 0.3;
  }
  array stored() const { return af::eval(lazy().copy()); }

  // So long a formula that a kernel takes one element at a time.
  static array heavy(const array& x) {
    array zero = x * 0;
    for (int step = 0; step < 3; ++step) zero = af::abs(af::pow(af::complex(zero, zero), 3));
    return x + zero;
  }
};

TEST_P(OneValue, OfASum) {
  const array x = stored();
  const array alone = af::eval(af::sum(x, dim).copy());
  const std::vector<double> wanted = values(alone);
  const auto exact_sum = [](const naive::Line& line) {
    return static_cast<double>(std::accumulate(line.begin(), line.end(), 0.0L));
  };
  ASSERT_TRUE(naive::matches(alone, reduce(naive::to_host(x), dim, exact_sum), 1e-5));

  EXPECT_EQ(values(af::sum(lazy(), dim)), wanted) << "of random numbers";
  EXPECT_EQ(values(af::sum(heavy(x), dim)), wanted) << "of a long formula";
  EXPECT_EQ(values(af::flip(af::sum(x, dim), 1 - dim)), values(af::flip(alone, 1 - dim)))
      << "as an inner loop";
  EXPECT_EQ(values(af::flip(af::sum(heavy(x), dim), 1 - dim)), values(af::flip(alone, 1 - dim)))
      << "as a long inner loop";
  EXPECT_EQ(af::max<float>(af::sum(x, dim)), std::ranges::max(wanted)) << "inside another";
  EXPECT_EQ(values(x / af::sum(x, dim)), values(x / alone)) << "before a second pass";

  const array held = af::sum(x, dim);
  EXPECT_GE(af::count<int>(held == af::max<array>(held)), 1);
}

TEST_P(OneValue, OfAProductBesideASum) {
  const array x = af::eval((1 + stored() * 1e-5).copy());
  array product = af::product(x, dim);
  array sum = af::sum(x, dim);
  af::eval(product, sum);
  EXPECT_EQ(values(af::product(x, dim)), values(product));
}

TEST_P(OneValue, OfARunningSum) {
  const array x = stored();
  const std::vector<double> wanted = values(af::accum(x, dim));
  EXPECT_EQ(values(af::accum(lazy(), dim)), wanted);
  EXPECT_EQ(values(af::accum(heavy(x), dim)), wanted);
}

TEST_P(OneValue, OfASumWhoseTransposedInputIsStoredLater) {
  const array turned = stored().T();
  const array total = af::sum(turned, 1 - dim);
  const std::vector<double> before = values(total * 2);
  turned.eval();
  EXPECT_EQ(values(af::eval(total) * 2), before);
}

INSTANTIATE_TEST_SUITE_P(Sums, OneValue,
                         testing::Values(Case{{13, 2}, 0}, Case{{17, 10}, 0}, Case{{50, 10}, 0},
                                         Case{{24, 1001}, 0}, Case{{50, 1000}, 0},
                                         Case{{64, 700}, 0}, Case{{7, 61}, 1}, Case{{1024, 20}, 0},
                                         Case{{8192, 3}, 0}, Case{{9001, 5}, 0},
                                         Case{{70'001, 1}, 0}, Case{{80'000, 2}, 0},
                                         Case{{3, 30'000}, 1}, Case{{300, 301}, 1}));

}  // namespace
