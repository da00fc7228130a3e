#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/naive.h"

namespace {

using af::array;
using naive::At;
using naive::holds;
using naive::matches;
using naive::refuses;
using naive::to_device;

double bilinear(const naive::Array& x, double i, double j, const At& at) {
  double total = 0;
  for (const int down : {0, 1}) {
    for (const int across : {0, 1}) {
      const double row = std::floor(i) + down;
      const double column = std::floor(j) + across;
      total += (1 - std::abs(row - i)) * (1 - std::abs(column - j)) *
               x[{std::clamp<dim_t>(std::lround(row), 0, x.dims[0] - 1),
                  std::clamp<dim_t>(std::lround(column), 0, x.dims[1] - 1), at[2], at[3]}];
    }
  }
  return total;
}

TEST(Geometry, ResizeSamplesFromTheCorner) {
  std::mt19937 random(1);
  const auto x = naive::reals({300, 21, 2}, random);
  const auto wanted = naive::generate({431, 9, 2}, [&](const At& at) {
    return bilinear(x, static_cast<double>(at[0]) * 300 / 431, static_cast<double>(at[1]) * 21 / 9,
                    at);
  });
  EXPECT_TRUE(matches(af::resize(to_device(x, f32), 431, 9, AF_INTERP_BILINEAR), wanted, 1e-4));
  EXPECT_TRUE(matches(af::resize(to_device(x, f16), 431, 9, AF_INTERP_BILINEAR), wanted, 2e-3));
  EXPECT_TRUE(
      holds(af::resize(2, af::range({2, 1}, 0, u8), AF_INTERP_LOWER), {0, 0, 1, 1, 0, 0, 1, 1}));
}

TEST(Geometry, RightAnglesOnlyMovePixels) {
  std::mt19937 random(2);
  const auto x = naive::whole_numbers({7, 7, 2}, 0, 255, random);
  const auto turned = naive::generate(x.dims, [&](const At& at) {
    return x[{at[1], 6 - at[0], at[2], 0}];
  });
  for (const auto method : {AF_INTERP_NEAREST, AF_INTERP_BILINEAR, AF_INTERP_BICUBIC})
    EXPECT_TRUE(
        matches(af::rotate(to_device(x, u8), std::numbers::pi_v<float> / 2, true, method), turned));
}

TEST(Geometry, AnyMatrixIsInverted) {
  std::mt19937 random(3);
  const auto x = naive::reals({40, 30}, random);
  // A shear with a shift, and its inverse worked out by hand.
  const float forward[] = {2, 1, -3, 0, 0.5, -1};
  const auto wanted = naive::generate(x.dims, [&](const At& at) {
    const double j = 2 * (static_cast<double>(at[1]) + 1);
    const double i = (static_cast<double>(at[0]) + 3 - j) / 2;
    return i < 0 || j >= 30 ? 0 : bilinear(x, i, j, at);
  });
  EXPECT_TRUE(matches(
      af::transform(to_device(x, f32), array(3, 2, forward), 0, 0, AF_INTERP_BILINEAR, false),
      wanted, 1e-5));
}

TEST(Geometry, WrapAddsThePatchesThatUnwrapCut) {
  std::mt19937 random(4);
  const auto x = naive::whole_numbers({9, 8, 2}, -9, 9, random);
  // Patches of 3 by 4, 2 and 3 apart, with a padding of 1 and 2: 5 by 3 of them.
  auto sums = naive::generate(x.dims, [](const At&) { return 0; });
  const auto patches = naive::generate({12, 15, 2}, [&](const At& at) -> double {
    const At source = {at[1] % 5 * 2 + at[0] % 3 - 1, at[1] / 5 * 3 + at[0] / 3 - 2, at[2], 0};
    if (source[0] < 0 || source[0] >= 9 || source[1] < 0 || source[1] >= 8) return 0;
    sums.values[sums.position(source)] += x[source];
    return x[source];
  });
  for (const af::dtype type : {f16, s64}) {
    const array cut = af::unwrap(to_device(x, type), 3, 4, 2, 3, 1, 2);
    EXPECT_TRUE(matches(cut, patches));
    EXPECT_TRUE(matches(af::wrap(cut, 9, 8, 3, 4, 2, 3, 1, 2), sums));
  }
}

TEST(Geometry, BadArgumentsAreNamed) {
  const array x = af::randu(4, 4);
  EXPECT_TRUE(refuses([&] { af::rotate(x, NAN, false); }, AF_ERR_ARG, {"theta", "nan"}));
  EXPECT_TRUE(refuses([&] { af::scale(x, -1, 1); }, AF_ERR_SIZE, {"scale0", "-1"}));
  EXPECT_TRUE(refuses([&] { af::resize(1e30F, x); }, AF_ERR_SIZE, {"scale"}));
  EXPECT_TRUE(refuses([&] { af::unwrap(x, 2, 9, 1, 1); }, AF_ERR_ARG, {"wy", "9"}));
  EXPECT_TRUE(refuses([&] { af::wrap(x, 4, 4, 3, 3, 1, 1); }, AF_ERR_SIZE, {"4 patches of 9"}));
  EXPECT_TRUE(refuses([&] { af::wrap(x, 4, 4, 3, 3, 1, 1, 0, -1); }, AF_ERR_SIZE, {"py is -1"}));
}

}  // namespace
