#include <algorithm>
#include <cmath>

#include "support/naive.h"

namespace {

using af::array;
using naive::At;
using naive::holds;
using naive::matches;
using naive::refuses;
using naive::to_device;

// `sign` is 1 for the greatest and -1 for the least.
naive::Array extreme_under(const naive::Array& x, const naive::Array& mask, double sign) {
  return naive::generate(x.dims, [&](const At& at) {
    double best = -std::numeric_limits<double>::infinity();
    for (dim_t entry = 0; entry < mask.dims.elements(); ++entry) {
      At source = at;
      bool is_inside = true;
      for (dim_t dim = 0, rest = entry; dim < 3; rest /= mask.dims[dim++]) {
        source[dim] += rest % mask.dims[dim] - mask.dims[dim] / 2;
        is_inside = is_inside && source[dim] >= 0 && source[dim] < x.dims[dim];
      }
      if (is_inside && mask.values[entry] > 0) best = std::max(best, sign * x[source]);
    }
    return sign * best;
  });
}

naive::Array ones(const af::dim4& dims) {
  return naive::generate(dims, [](const At&) { return 1; });
}

double clamped(const naive::Array& x, At at, dim_t down, dim_t across) {
  at[0] = std::clamp<dim_t>(at[0] + down, 0, x.dims[0] - 1);
  at[1] = std::clamp<dim_t>(at[1] + across, 0, x.dims[1] - 1);
  return x[at];
}

double distance(const array& a, const array& b) { return af::norm(a - b); }

TEST(Morphology, BoxesOfAnySize) {
  std::mt19937 random(1);
  const std::vector<std::pair<af::dim4, af::dim4>> cases = {
      {{30, 50, 2}, {5, 5}}, {{90, 45}, {41, 41}}, {{2100, 3}, {18, 2}}, {{1300, 2}, {600, 1}},
      {{6, 7}, {30, 31}},    {{9, 20}, {1, 4}},    {{1100, 23}, {3, 3}}, {{7, 150}, {2, 70}}};
  for (const auto& [dims, box] : cases) {
    const auto x = naive::whole_numbers(dims, -30000, 30000, random);
    EXPECT_TRUE(matches(af::erode(to_device(x, f32), af::constant(1, box)),
                        extreme_under(x, ones(box), -1)))
        << box;
    EXPECT_TRUE(
        matches(af::maxfilt(to_device(x, s16), box[0], box[1]), extreme_under(x, ones(box), 1)))
        << box;
  }
}

TEST(Morphology, PassesOverNaN) {
  const array x({3, 2}, {NAN, 5.F, NAN, 7.F, NAN, 2.F});
  EXPECT_TRUE(holds(af::erode(x, af::constant(1, 3, 3)), {5, 2, 2, 5, 2, 2}));
  EXPECT_TRUE(holds(af::dilate(x, af::constant(1, 3, 1)), {5, 5, 5, 7, 7, 2}));
}

TEST(Morphology, MasksWithHolesAndVolumes) {
  std::mt19937 random(2);
  const auto x = naive::whole_numbers({12, 9, 7}, 0, 127, random);
  auto flat = naive::whole_numbers({5, 4}, 0, 1, random);
  flat.values[flat.position({2, 2, 0, 0})] = 1;
  auto solid = naive::whole_numbers({3, 3, 3}, 0, 1, random);
  solid.values[13] = 1;
  for (const af::dtype type : {u8, f16, s64}) {
    const array image = to_device(x, type);
    EXPECT_TRUE(matches(af::dilate(image, to_device(flat, f32)), extreme_under(x, flat, 1)));
    EXPECT_TRUE(matches(af::erode3(image, to_device(solid, b8)), extreme_under(x, solid, -1)));
    EXPECT_TRUE(matches(af::dilate3(image, af::constant(1, 3, 2, 4)),
                        extreme_under(x, ones({3, 2, 4}), 1)));
  }
}

TEST(ImageFilters, BilateralWeighsDistanceAndDifference) {
  std::mt19937 random(3);
  const std::vector<std::pair<af::dim4, double>> cases = {
      {{270, 11, 2}, 1.5}, {{270, 11, 2}, 4}, {{530, 131}, 1}, {{3, 2}, 2}};
  for (const auto& each : cases) {
    const auto x = naive::whole_numbers(each.first, 0, 100, random);
    const double sigma = each.second;
    const auto radius = static_cast<int>(1.5 * sigma);
    const auto wanted = naive::generate(x.dims, [&](const At& at) {
      double total = 0;
      double weights = 0;
      for (int i = -radius; i <= radius; ++i) {
        for (int j = -radius; j <= radius; ++j) {
          const double other = clamped(x, at, i, j);
          const double weight =
              std::exp(-(i * i + j * j) / (2 * sigma * sigma) - std::pow(other - x[at], 2) / 800);
          total += weight * other;
          weights += weight;
        }
      }
      return total / weights;
    });
    EXPECT_TRUE(
        matches(af::bilateral(to_device(x, u8), static_cast<float>(sigma), 20), wanted, 1e-5));
    EXPECT_TRUE(
        matches(af::bilateral(to_device(x, f16), static_cast<float>(sigma), 20), wanted, 1e-3));
  }
  EXPECT_TRUE(
      refuses([&] { af::bilateral(af::randu(4, 4), 1, 0); }, AF_ERR_ARG, {"chromatic_sigma", "0"}));
}

TEST(ImageFilters, SlopesOfARamp) {
  const array ramp = 3 * af::range({3, 3}, 0, u64) + 4 * af::range({3, 3}, 1, u64);
  array down;
  array across;
  af::grad(down, across, ramp);
  EXPECT_TRUE(holds(down, naive::Line(9, 3)));
  EXPECT_TRUE(holds(across, naive::Line(9, 4)));
  af::sobel(down, across, 100 - ramp);
  EXPECT_TRUE(holds(down, {0, -24, 0, 0, -24, 0, 0, -24, 0}));
  // Its squares do not fit in 32 bits.
  EXPECT_TRUE(holds(af::sobel((ramp * 4000).as(u16))(1, 1), {160000}, 1e-6));
}

TEST(ImageFilters, SummedAreasAndMoments) {
  const float pixels[] = {1, 2, 3, 4, 5, 6};
  for (const af::dtype type : {u8, f16, s64}) {
    const array x = array(2, 3, pixels).as(type);
    EXPECT_TRUE(holds(af::sat(x), {1, 3, 4, 10, 9, 21}));
    EXPECT_TRUE(holds(af::moments(x), {21, 12, 29, 16}));
  }
}

TEST(ImageFilters, SmoothingKeepsAStepAndLosesNoise) {
  af::setSeed(4);
  const array step = 100 * (af::range({64, 48}) >= 32).as(f32) + 50;
  const array noisy = step + 3 * af::randn(64, 48);
  const double noise = distance(noisy, step);
  EXPECT_LT(distance(af::meanShift(noisy, 3, 20, 5), step), noise / 2);
  for (const auto flux : {AF_FLUX_EXPONENTIAL, AF_FLUX_QUADRATIC}) {
    const array smooth = af::anisotropicDiffusion(noisy, 0.125, 0.5, 8, flux);
    EXPECT_LT(distance(smooth, step), noise / 2);
    EXPECT_NEAR(af::mean<double>(smooth), af::mean<double>(noisy), 1e-3);
  }
  EXPECT_LT(
      distance(af::anisotropicDiffusion(noisy, 0.125, 1, 8, AF_FLUX_DEFAULT, AF_DIFFUSION_MCDE),
               step),
      noise * 0.7);
  EXPECT_TRUE(holds(af::anisotropicDiffusion(af::constant(7, 2, 2), 0.1F, 1, 2), {7, 7, 7, 7}));
}

TEST(ImageFilters, DeconvolutionUndoesABlur) {
  array sharp = af::constant(0, 40, 36);
  sharp(af::seq(12, 20), af::seq(10, 14)) = 200;
  const array spread = af::gaussianKernel(5, 5, 1, 1);
  const array blurred = af::convolve2(sharp, spread);
  const double half = distance(blurred, sharp) / 2;
  EXPECT_LT(
      distance(af::iterativeDeconv(blurred, spread, 200, 1, AF_ITERATIVE_DECONV_LANDWEBER), sharp),
      half);
  EXPECT_LT(
      distance(af::iterativeDeconv(blurred, spread, 40, 1, AF_ITERATIVE_DECONV_RICHARDSONLUCY),
               sharp),
      half);
  for (const auto method : {AF_INVERSE_DECONV_TIKHONOV, AF_INVERSE_DECONV_DEFAULT})
    EXPECT_LT(distance(af::inverseDeconv(blurred, spread, 1e-4F, method), sharp), half);
}

}  // namespace
