#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/matrix.h"

namespace {

using af::array;
using naive::At;
using naive::Complex;
using naive::distance;
using naive::holds;
using naive::length;
using naive::matches;
using naive::numbers_of;
using naive::Vector;

// Some elements of the transform, by the definition.
testing::AssertionResult is_transform(const array& got, const array& x, int rank, double sign) {
  const Vector in = numbers_of(x);
  const Vector out = numbers_of(got);
  const af::dim4 dims = x.dims();
  const naive::Array in_places = {dims};
  const naive::Array out_places = {got.dims()};
  af::dim4 one(1, 1, 1, 1);
  std::copy_n(dims.get(), rank, one.get());
  std::mt19937 random(1);
  for (int trial = 0; trial < 8; ++trial) {
    At at{};
    for (int dim = 0; dim < 4; ++dim)
      at[dim] = trial == 0 ? got.dims(dim) - 1 : static_cast<dim_t>(random() % got.dims(dim));
    Complex wanted = 0;
    naive::for_each(one, [&](At from) {
      double turns = 0;
      for (int dim = 0; dim < rank; ++dim)
        turns +=
            static_cast<double>(from[dim] * at[dim] % dims[dim]) / static_cast<double>(dims[dim]);
      std::copy(at.begin() + rank, at.end(), from.begin() + rank);
      wanted += in[in_places.position(from)] * std::polar(1.0, sign * 2 * std::numbers::pi * turns);
    });
    const Complex found = out[out_places.position(at)];
    const double allowed =
        (x.isdouble() ? 500 : 20) * naive::epsilon(x.type()) * std::sqrt(one.elements());
    if (!(std::abs(found - wanted) <= allowed))
      return testing::AssertionFailure() << dims << " gives " << found << ", not " << wanted;
  }
  return testing::AssertionSuccess();
}

TEST(Fft, TakesAnyLength) {
  std::mt19937 random(1);
  for (const dim_t count : {1, 2, 3, 16, 17, 60, 128, 143, 343, 1000, 4096, 5120, 10'007, 65'537}) {
    for (const af::dtype type : {c32, c64}) {
      const array x = naive::random_array({count, count < 200 ? 300 : 3}, type, random);
      EXPECT_TRUE(is_transform(af::fft(x), x, 1, -1));
      EXPECT_TRUE(is_transform(af::ifftNorm(x, 1), x, 1, 1));
    }
  }
}

TEST(Fft, TakesSeveralDimsAndRealNumbers) {
  std::mt19937 random(2);
  for (const af::dim4& dims :
       {af::dim4(8, 6, 5, 2), af::dim4(1, 9, 4), af::dim4(37, 1, 19), af::dim4(255, 256, 2)}) {
    for (const af::dtype type : {f32, f64}) {
      const array x = naive::random_array(dims, type, random);
      const bool is_odd = dims[0] % 2 != 0;
      const auto is_back = [&](const array& y) {
        return distance(numbers_of(y), numbers_of(x)) <=
               20 * naive::epsilon(type) * length(numbers_of(x));
      };
      EXPECT_TRUE(is_transform(af::fft2(x), x, 2, -1));
      EXPECT_TRUE(is_transform(af::fftR2C<1>(x), x, 1, -1));
      EXPECT_TRUE(is_transform(af::fftR2C<3>(x), x, 3, -1));
      EXPECT_TRUE(is_back(af::ifft3(af::fft3(x))));
      const array half = af::fftR2C<2>(x);
      EXPECT_TRUE(is_back(af::fftC2R<2>(half, is_odd, 0)));
      EXPECT_TRUE(is_transform(half, x, 2, -1));
    }
  }
}

// The real part of the inverse transform, in which each bin but the zero and Nyquist ones also
// stands for its mirror image.
double real_inverse_at(const Vector& half, const af::dim4& stored, int rank, dim_t length,
                       const At& at) {
  double total = 0;
  for (dim_t k = 0; k < (rank > 2 ? stored[2] : 1); ++k) {
    for (dim_t j = 0; j < (rank > 1 ? stored[1] : 1); ++j) {
      for (dim_t i = 0; i < stored[0]; ++i) {
        const double turns = static_cast<double>(i * at[0] % length) / length +
                             static_cast<double>(j * at[1]) / stored[1] +
                             static_cast<double>(k * at[2]) / stored[2];
        const dim_t place =
            i + stored[0] * ((rank > 1 ? j : at[1]) + stored[1] * (rank > 2 ? k : at[2]));
        const Complex term = half[place] * std::polar(1.0, 2 * std::numbers::pi * turns);
        total += (i == 0 || 2 * i == length ? 1 : 2) * term.real();
      }
    }
  }
  return total;
}

TEST(Fft, ManyShortLinesAlongAndAcrossMemory) {
  std::mt19937 random(3);
  for (const dim_t count : {2, 5, 6, 32, 45, 74, 77, 250, 2048, 2310}) {
    for (const af::dtype type : {f32, f64}) {
      const array x = naive::random_array({count, 21}, type, random);
      const array half = af::fftR2C<1>(x);
      EXPECT_TRUE(is_transform(half, x, 1, -1));
      EXPECT_LE(distance(numbers_of(af::fftC2R<1>(half, count % 2 != 0, 0)), numbers_of(x)),
                20 * naive::epsilon(type) * length(numbers_of(x)));
      const array z = naive::random_array({19, count}, type == f32 ? c32 : c64, random);
      EXPECT_TRUE(is_transform(af::ifft2Norm(z, 1), z, 2, 1));
    }
  }
}

TEST(Fft, ANanSpoilsOnlyItsOwnLine) {
  array x = af::randu(64, 21);
  x(5, 7) = af::NaN;
  const array is_spoilt = af::anyTrue(af::isNaN(af::abs(af::fftR2C<1>(x))), 0);
  EXPECT_TRUE(holds(af::where(is_spoilt), {7}));
}

TEST(Fft, TheRealInverseIgnoresWhatNoRealSignalHas) {
  std::mt19937 random(5);
  const std::vector<std::pair<int, af::dim4>> cases = {
      {1, {8192}},    {1, {16384, 2}}, {1, {4096, 3}}, {1, {8191}},    {1, {2, 3}},   {1, {1, 2}},
      {2, {8192, 3}}, {2, {64, 6, 2}}, {2, {15, 4}},   {3, {8, 5, 4}}, {3, {7, 1, 6}}};
  for (const auto& [rank, dims] : cases) {
    const af::dim4 stored(dims[0] / 2 + 1, dims[1], dims[2]);
    const array half = af::eval(naive::random_array(stored, c32, random) + af::cfloat(0, 50));
    const Vector before = numbers_of(half);
    const bool is_odd = dims[0] % 2 == 1;
    const Vector got = numbers_of(rank == 1   ? af::fftC2R<1>(half, is_odd, 1)
                                  : rank == 2 ? af::fftC2R<2>(half, is_odd, 1)
                                              : af::fftC2R<3>(half, is_odd, 1));
    EXPECT_EQ(numbers_of(half), before);
    for (int sample = 0; sample < 12; ++sample) {
      const auto place = static_cast<dim_t>(random() % got.size());
      const At at = {place % dims[0], place / dims[0] % dims[1], place / dims[0] / dims[1], 0};
      const double wanted = real_inverse_at(before, stored, rank, dims[0], at);
      EXPECT_NEAR(got[place].real(), wanted, 0.5 + 1e-5 * std::abs(wanted)) << dims;
    }
  }
  const af::cfloat spoilt[] = {{4, NAN}, {0, 0}, {0, INFINITY}};
  EXPECT_TRUE(holds(af::fftC2R<1>(array(3, spoilt), false, 1), {4, 4, 4, 4}));
}

TEST(Fft, ReadsAViewAtAnOddOffsetAndOutlivesItsPlans) {
  std::mt19937 random(3);
  const array whole = naive::random_array({70}, f32, random);
  for (const size_t limit : {0, 2, 32}) {
    af::setFFTPlanCacheSize(limit);
    for (const int last : {64, 60, 50, 64}) {
      const array x = whole(af::seq(1, last));
      EXPECT_TRUE(is_transform(af::fftR2C<1>(x), x, 1, -1));
    }
  }
  array z = af::complex(array({1.F, 2.F}));
  const array before = af::eval(z);
  af::fftInPlace(z);
  EXPECT_TRUE(holds(af::real(z), {3, -1}));
  af::ifftInPlace(z);
  EXPECT_EQ(numbers_of(z), numbers_of(before));
}

TEST(Convolve, GivesTheSameInEitherDomain) {
  std::mt19937 random(4);
  for (const af::dtype type : {f32, c64}) {
    const array x = naive::random_array({50, 31, 2}, type, random);
    const array filter = naive::random_array({8, 5, 1, 3}, type, random);
    for (const af::convMode mode : {AF_CONV_DEFAULT, AF_CONV_EXPAND}) {
      const Vector wanted = numbers_of(
          af::convolve2(x, filter.copy()(af::span, af::span, 0, 2), mode, AF_CONV_SPATIAL));
      EXPECT_LE(
          distance(numbers_of(af::fftConvolve2(x, filter, mode)(af::span, af::span, af::span, 2)),
                   wanted),
          1e-6 * length(wanted));
      const array column = filter(af::span, 0, 0, 0);
      const array row = filter(0, af::span, 0, 0);
      const Vector outer = numbers_of(af::convolve2(x, column * row, mode, AF_CONV_SPATIAL));
      EXPECT_LE(distance(numbers_of(af::convolve(column, row, x, mode)), outer),
                1e-6 * length(outer));
    }
  }
}

TEST(Convolve, ChoosesAnFftOnlyForALargeFilter) {
  const array x = af::eval(af::constant(1, 600, 600).copy());
  const auto launches = [&](dim_t side) {
    return naive::launches([&] { af::convolve2(x, af::constant(1, side, side)).eval(); });
  };
  EXPECT_EQ(launches(3), 1);
  EXPECT_GT(launches(101), 3);
}

// NaN and infinities are in the same places, and the other numbers are close.
testing::AssertionResult is_alike(const array& got, const array& wanted) {
  const Vector a = numbers_of(got);
  const Vector b = numbers_of(wanted);
  if (got.dims() != wanted.dims()) return testing::AssertionFailure() << got.dims();
  const auto is_near = [](double x, double y) {
    return x == y || (std::isnan(x) && std::isnan(y)) || std::abs(x - y) < 1e-3;
  };
  for (size_t at = 0; at < a.size(); ++at) {
    if (!is_near(a[at].real(), b[at].real()) || !is_near(a[at].imag(), b[at].imag()))
      return testing::AssertionFailure() << a[at] << " at " << at << ", not " << b[at];
  }
  return testing::AssertionSuccess();
}

TEST(Convolve, KeepsWhatIsNotFiniteWithinReachOfTheFilter) {
  // Large enough that any device would choose an FFT.
  const double scale = af::getActiveBackend() == AF_BACKEND_CPU ? 1 : 64;
  const auto rows = [&](dim_t count) { return static_cast<dim_t>(count * scale); };
  std::mt19937 random(7);
  for (const auto& [function, dims, taps] :
       {std::tuple(&af::convolve1, af::dim4(rows(6001), 2), af::dim4(601)),
        {af::convolve2, af::dim4(rows(97), 90), af::dim4(25, 22, 2)},
        {af::convolve3, af::dim4(rows(25), 21, 21, 2), af::dim4(11, 12, 11, 2)}}) {
    for (const af::dtype type : {f32, c64}) {
      const af::convMode mode = type == f32 ? AF_CONV_DEFAULT : AF_CONV_EXPAND;
      array x = naive::random_array(dims, type, random);
      array filter = naive::random_array(taps, type, random);
      const auto by = [&, function = function](af::convDomain domain) {
        return function(x, filter, mode, domain);
      };
      ASSERT_EQ(numbers_of(by(AF_CONV_AUTO)), numbers_of(by(AF_CONV_FREQ))) << dims;
      x(5) = type == f32 ? af::NaN : af::Inf;
      x(af::end) = -af::Inf;
      const array got = af::eval(by(AF_CONV_AUTO));
      EXPECT_TRUE(is_alike(got, by(AF_CONV_SPATIAL))) << dims;
      EXPECT_LT(af::count<dim_t>(af::isNaN(got)), x.elements() / 2);
      x = naive::random_array(dims, type, random);
      filter(7) = af::Inf;
      EXPECT_TRUE(is_alike(by(AF_CONV_AUTO), by(AF_CONV_SPATIAL))) << dims;
    }
  }
}

TEST(Convolve, ANanSpoilsOnlyItsOwnPartOfMixedBatchesAndOfFir) {
  array x = af::constant(1, 20'000, 3);
  x(9000, 1) = af::NaN;
  const array filters = af::constant(1, 1001, 1, 2);
  EXPECT_TRUE(holds(af::count(af::isNaN(af::convolve1(x, filters)), 0), {0, 1001, 0, 0, 1001, 0}));
  const array y = af::fir(filters.slice(0), x);
  EXPECT_TRUE(holds(af::count(af::isNaN(y), 0), {0, 1001, 0}));
  EXPECT_TRUE(holds(y(8999, af::span), {1001, 1001, 1001}));
}

TEST(Convolve, GivesAResultThatFitsThoughItsTransformWouldNot) {
  const array y = af::convolve1(af::constant(1e36, 200'000), af::constant(1.0 / 1024, 1024));
  EXPECT_NEAR(y(100'000).scalar<float>() / 1e36, 1, 1e-4);
}

TEST(Iir, FollowsItsRecurrence) {
  std::mt19937 random(5);
  for (const dim_t order : {0, 1, 2, 8, 11}) {
    const naive::Array x = naive::reals({203, 70}, random);
    const naive::Array b = naive::reals({3, order % 2 == 0 ? 70 : 1}, random);
    naive::Array a = naive::reals({order + 1, b.dims[1]}, random);
    for (dim_t column = 0; column < a.dims[1]; ++column) a.values[column * (order + 1)] = 12;
    naive::Array y = x;
    naive::for_each(x.dims, [&](const At& at) {
      const auto [n, line, unused, also_unused] = at;
      double total = 0;
      for (dim_t lag = 0; lag <= std::min<dim_t>(n, 2); ++lag)
        total += b[{lag, line}] * x[{n - lag, line}];
      for (dim_t lag = 1; lag <= std::min(n, order); ++lag)
        total -= a[{lag, line}] * y[{n - lag, line}];
      y.values[y.position(at)] = total / 12;
    });
    EXPECT_TRUE(matches(
        af::iir(naive::to_device(b, f64), naive::to_device(a, f64), naive::to_device(x, f64)), y,
        1e-14));
  }
}

TEST(MedianFilter, TakesAnyWindow) {
  std::mt19937 random(6);
  const naive::Array x = naive::whole_numbers({37, 9, 2}, -100, 100, random);
  for (const auto& [height, width] : {std::pair<dim_t, dim_t>(3, 3),
                                      {4, 1},
                                      {2, 2},
                                      {3, 2},
                                      {5, 5},
                                      {4, 6},
                                      {5, 7},
                                      {1, 21},
                                      {11, 11},
                                      {10, 20}}) {
    for (const af::borderType edge : {AF_PAD_ZERO, AF_PAD_SYM}) {
      const auto element = [&](At at) -> double {
        for (const int dim : {0, 1}) {
          while (at[dim] < 0 || at[dim] >= x.dims[dim]) {
            if (edge == AF_PAD_ZERO) return 0;
            at[dim] = at[dim] < 0 ? -at[dim] : 2 * x.dims[dim] - 2 - at[dim];
          }
        }
        return x[at];
      };
      const af::dtype type = edge == AF_PAD_ZERO ? f32 : s8;
      const naive::Array wanted =
          naive::generate(x.dims, [&, height = height, width = width](const At& at) {
            naive::Line window;
            naive::for_each({height, width}, [&](const At& step) {
              window.push_back(
                  element({at[0] + step[0] - height / 2, at[1] + step[1] - width / 2, at[2]}));
            });
            std::ranges::sort(window);
            const double middle = (window[(window.size() - 1) / 2] + window[window.size() / 2]) / 2;
            return type == f32 ? middle : std::trunc(middle);
          });
      EXPECT_TRUE(matches(af::medfilt(naive::to_device(x, type), height, width, edge), wanted))
          << height << " by " << width;
    }
  }
}

TEST(Approx, ReproducesWhatItsMethodCan) {
  const array row = af::range(af::dim4(9, 8), 0);
  const array column = af::range(af::dim4(9, 8), 1);
  const array down({1.25F, 6.5F, 8.5F, NAN});
  const array across({2.5F, 4.75F, 1.F, 1.F});
  EXPECT_TRUE(holds(af::approx2(row * column, down, across, AF_INTERP_BILINEAR, -1),
                    {3.125, 30.875, -1, -1}));
  EXPECT_TRUE(holds(af::approx2(row * row + column, down, across, AF_INTERP_BICUBIC_SPLINE),
                    {4.0625, 47, 0, 0}, 1e-6));
  EXPECT_TRUE(
      holds(af::approx1(column, array({1, 2}, {11.F, 15.F}), 1, 10, 2, AF_INTERP_NEAREST).row(0),
            {1, 3}));
}

TEST(Outputs, GoIntoASliceOfAnotherArray) {
  const array whole = af::constant(1, 4, 3);
  const array earlier = whole * 2;
  const array part = whole(af::seq(1, 2), af::seq(1, 2));
  const array a({2, 2}, {1.F, 2.F, 3.F, 4.F});
  const float alpha = 2;
  const float beta = 10;
  af_array out = part.get();
  ASSERT_EQ(
      af_gemm(&out, AF_MAT_NONE, AF_MAT_TRANS, &alpha, a.get(), af::identity(2, 2).get(), &beta),
      AF_SUCCESS);
  EXPECT_TRUE(holds(whole, {1, 1, 1, 1, 1, 12, 14, 1, 1, 16, 18, 1}));
  ASSERT_EQ(af_approx1_v2(&out, a.get(), array({0.5F, 1.F}).get(), AF_INTERP_LINEAR, 0),
            AF_SUCCESS);
  EXPECT_TRUE(holds(whole.row(1), {1, 1.5, 3.5}));
  EXPECT_EQ(af::sum<float>(earlier), 24);
}

}  // namespace
