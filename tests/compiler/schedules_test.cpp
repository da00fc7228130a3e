// One small case of each schedule and each limit, quick enough for a slow compiler or a simulator.
#include <kiln/devices.h>

#include <numeric>

#include "support/naive.h"

namespace {

using af::array;
using naive::At;

class Schedules : public testing::Test {
 protected:
  naive::Array numbers(const af::dim4& dims) { return naive::whole_numbers(dims, -9, 9, random_); }

  static naive::Array sums(const naive::Array& x, int dim) {
    return reduce(x, dim, [](const std::vector<double>& line) {
      return std::accumulate(line.begin(), line.end(), 0.0);
    });
  }

  // Neither way runs a kernel of its own.
  static array uploaded(const naive::Array& x) {
    const std::vector<float> values(x.values.begin(), x.values.end());
    return array(x.dims, values.data());
  }

  static testing::AssertionResult is(const array& got, const naive::Array& wanted) {
    std::vector<float> values(got.elements());
    got.host(values.data());
    if (got.dims() == wanted.dims && std::ranges::equal(values, wanted.values))
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the values differ, with dims " << got.dims();
  }

 private:
  std::mt19937 random_{1};
};

TEST_F(Schedules, MapWithBorders) {
  for (const dim_t rows : {36, 37}) {
    const naive::Array x = numbers({rows, 30});
    const array u = uploaded(x);
    EXPECT_TRUE(is(
        af::shift(u, 1) + af::shift(u, 0, -1), naive::generate(x.dims, [&](const At& at) {
          return x[{(at[0] + rows - 1) % rows, at[1], 0, 0}] + x[{at[0], (at[1] + 1) % 30, 0, 0}];
        })));
  }
}

TEST_F(Schedules, StepsOfAStencil) {
  naive::Array x = numbers({45, 38});
  array u = uploaded(x);
  for (int step = 0; step < 5; ++step) {
    u = af::shift(u, 1) - af::shift(u, 0, -1) + u * 2;
    u.eval();
    x = naive::generate(x.dims, [&](const At& at) {
      return x[{(at[0] + 44) % 45, at[1], 0, 0}] - x[{at[0], (at[1] + 1) % 38, 0, 0}] + x[at] * 2;
    });
  }
  EXPECT_TRUE(is(u, x));
}

TEST_F(Schedules, RowWithAnEpilogue) {
  for (const af::dim4& dims : {af::dim4(70, 5), af::dim4(1200, 2)}) {
    const naive::Array x = numbers(dims);
    EXPECT_TRUE(is(uploaded(x) - af::sum(uploaded(x), 0), zip(x, sums(x, 0), std::minus())));
  }
}

TEST_F(Schedules, ThinSides) {
  for (const af::dim4& dims : {af::dim4(3, 33'001), af::dim4(6, 300, 2)}) {
    const naive::Array x = numbers(dims);
    const naive::Array column = numbers({dims[0]});
    const naive::Array flipped = naive::generate({dims[1], dims[0], dims[2]}, [&](const At& at) {
      return x[{at[1], at[0], at[2], 0}];
    });
    EXPECT_TRUE(is(uploaded(x) + uploaded(column), zip(x, column, std::plus())));
    EXPECT_TRUE(is(uploaded(x) - af::sum(uploaded(x), 1), zip(x, sums(x, 1), std::minus())));
    EXPECT_TRUE(is(uploaded(x).T(), flipped));
    EXPECT_TRUE(is(uploaded(flipped).T(), x));
  }
}

TEST_F(Schedules, ShortRows) {
  for (const dim_t length : {6, 11, 21}) {
    const naive::Array x = numbers({length, 3001});
    const array u = uploaded(x);
    const naive::Array totals = sums(x, 0);
    EXPECT_TRUE(is(af::sum(u, 1), sums(x, 1)));
    EXPECT_TRUE(is(af::accum(u, 0).row(af::end).copy(), totals));
    EXPECT_TRUE(is(af::accum(u, 1).col(af::end).copy(), sums(x, 1)));
    EXPECT_TRUE(is(u - af::sum(u, 0), naive::generate(x.dims, [&](const At& at) {
                     return x[at] - totals[{0, at[1], 0, 0}];
                   })));
  }
}

TEST_F(Schedules, Column) {
  const naive::Array x = numbers({300, 40});
  EXPECT_TRUE(is(af::sum(uploaded(x), 1), sums(x, 1)));
}

TEST_F(Schedules, Split) {
  const naive::Array x = numbers(33000);
  EXPECT_TRUE(is(af::sum(uploaded(x), 0), sums(x, 0)));
}

TEST_F(Schedules, Transpose) {
  const naive::Array x = numbers({40, 35});
  EXPECT_TRUE(is(uploaded(x).T(), naive::generate({35, 40}, [&](const At& at) {
                   return x[{at[1], at[0], 0, 0}];
                 })));
}

TEST_F(Schedules, ScanAndScatter) {
  naive::Array x = numbers(300);
  array totals = af::accum(uploaded(x));
  std::partial_sum(x.values.begin(), x.values.end(), x.values.begin());
  totals(array{7, 299}) = 0.5;
  x.values[7] = x.values[299] = 0.5;
  EXPECT_TRUE(is(totals, x));
}

TEST_F(Schedules, ScanWithRestarts) {
  const array keys = af::range(af::dim4(4500), 0, s32) / 700;
  EXPECT_TRUE(is(af::scanByKey(keys, af::constant(1, 4500)),
                 naive::generate({4500}, [](const At& at) { return at[0] % 700 + 1; })));
}

TEST_F(Schedules, SortAndSelect) {
  const array shuffled =
      uploaded(naive::generate({4100, 2}, [](const At& at) { return at[0] * 7 % 4100; }));
  const naive::Array ascending = naive::generate({4100, 2}, [](const At& at) { return at[0]; });
  array values;
  array origins;
  af::sort(values, origins, shuffled);
  EXPECT_TRUE(is(values, ascending));
  EXPECT_TRUE(is((origins * 7 % 4100).as(f32), ascending));
  EXPECT_TRUE(is(af::median(shuffled), {{1, 2}, {2049.5, 2049.5}}));
  EXPECT_TRUE(is(af::median(shuffled.rows(0, 100)), {{1, 2}, {350, 350}}));
  EXPECT_TRUE(is(af::median(af::range(af::dim4(33, 257))), {{1, 257}, naive::Line(257, 16)}));
}

TEST_F(Schedules, TiledProduct) {
  const naive::Array a = numbers({37, 70});
  const naive::Array b = numbers({37, 25});
  EXPECT_TRUE(
      is(af::matmulTN(uploaded(a), uploaded(b)), naive::generate({70, 25}, [&](const At& at) {
           double total = 0;
           for (dim_t step = 0; step < 37; ++step) total += a[{step, at[0]}] * b[{step, at[1]}];
           return total;
         })));
}

TEST_F(Schedules, FftAndFilters) {
  const naive::Array x = numbers({48, 30});
  EXPECT_TRUE(is(af::round(af::real(af::fft(uploaded(x)).row(0))), sums(x, 0)));
  EXPECT_TRUE(is(af::iir(array({1.F}), array({1.F, -1.F}), uploaded(x)).row(af::end), sums(x, 0)));
  const array ramp = af::range(af::dim4(40, 30));
  EXPECT_TRUE(is(af::medfilt(ramp, 3, 3, AF_PAD_SYM).row(7), {{1, 30}, naive::Line(30, 7)}));
}

TEST_F(Schedules, HalvesAndRandomNumbers) {
  af::setSeed(0);
  const array rounded = af::randu(1100).as(f16).as(f32);
  EXPECT_EQ(rounded.scalar<float>(), 0.60107421875F);
}

// Each input brings a pointer, an offset and a stride, which is more than some devices can pass.
TEST_F(Schedules, AsManyArgumentsAsAnExpressionCanHave) {
  naive::Array wanted = numbers({3, 2});
  array total = uploaded(wanted);
  for (int term = 0; term < 62; ++term) {
    const naive::Array x = numbers({20 + term, 2});
    total += uploaded(x).rows(1, 3);
    wanted = naive::generate(wanted.dims, [&](const At& at) {
      return wanted[at] + x[{at[0] + 1, at[1], 0, 0}];
    });
  }
  EXPECT_TRUE(is(total, wanted));
}

TEST_F(Schedules, ArraysMoveToEveryDeviceOfTheActiveBackEndAndTheCpu) {
  const af::Backend home = af::getActiveBackend();
  const naive::Array x = numbers(5);
  const array away = kiln::to(uploaded(x), AF_BACKEND_CPU);
  EXPECT_EQ(af::getBackendId(away), AF_BACKEND_CPU);
  EXPECT_EQ(af::getActiveBackend(), home);
  for (int device = 0; device < af::getDeviceCount(); ++device) {
    const array there = kiln::to(away, home, device);
    EXPECT_EQ(af::getDeviceId(there), device);
    af::setDevice(af::getDeviceCount() - 1 - device);
    EXPECT_TRUE(is(there + there, zip(x, x, std::plus())));
  }
  af::setDevice(0);
  EXPECT_TRUE(naive::refuses([&] { kiln::to(away, home, 99); }, AF_ERR_ARG, {"device is 99"}));
}

}  // namespace
