#include "support/naive.h"

namespace {

using af::array;
using naive::At;
using naive::matches;
using naive::refuses;
using naive::to_device;

naive::Array flooded(const naive::Array& mask, af::connectivity connectivity) {
  naive::Array labels = {mask.dims, naive::Line(mask.values.size())};
  double count = 0;
  naive::for_each(mask.dims, [&](const At& seed) {
    if (mask[seed] == 0 || labels[seed] != 0) return;
    ++count;
    for (std::vector<At> open = {seed}; !open.empty();) {
      const At at = open.back();
      open.pop_back();
      if (at[0] < 0 || at[0] >= mask.dims[0] || at[1] < 0 || at[1] >= mask.dims[1]) continue;
      if (mask[at] == 0 || labels[at] != 0) continue;
      labels.values[labels.position(at)] = count;
      for (const int i : {-1, 0, 1}) {
        for (const int j : {-1, 0, 1}) {
          if (connectivity == AF_CONNECTIVITY_8 || i * j == 0)
            open.push_back({at[0] + i, at[1] + j, 0, 0});
        }
      }
    }
  });
  return labels;
}

array disc(dim_t side, double radius) {
  const double centre = static_cast<double>(side) / 2;
  return af::hypot(af::range({side, side}, 0) - centre, af::range({side, side}, 1) - centre) -
         radius;
}

TEST(Regions, AgreeWithAFloodFill) {
  std::mt19937 random(1);
  for (const af::dim4& dims :
       {af::dim4(20, 30), af::dim4(1100, 70), af::dim4(1, 50), af::dim4(128, 2100)}) {
    for (const int percent : {42, 60}) {
      std::bernoulli_distribution is_set(percent / 100.0);
      const auto mask = naive::generate(dims, [&](const At&) { return is_set(random); });
      for (const auto connectivity : {AF_CONNECTIVITY_4, AF_CONNECTIVITY_8})
        EXPECT_TRUE(
            matches(af::regions(to_device(mask, b8), connectivity), flooded(mask, connectivity)))
            << dims;
    }
  }
}

TEST(Regions, ASpiralTakesNoMoreKernelsThanASquare) {
  constexpr dim_t side = 301;
  naive::Array spiral = {{side, side}, naive::Line(side * side)};
  At at = {0, 0, 0, 0};
  for (dim_t turn = 0, length = side - 1; length > 0;
       ++turn, length -= turn > 1 && turn % 2 == 1 ? 2 : 0) {
    for (dim_t step = 0; step < length; ++step, at[turn % 2] += turn % 4 < 2 ? 1 : -1)
      spiral.values[spiral.position(at)] = 1;
  }
  const auto kernels = [](const naive::Array& mask) {
    const array image = to_device(mask, b8);
    image.eval();
    return naive::launches([&] { EXPECT_TRUE(matches(af::regions(image), mask)); });
  };
  EXPECT_EQ(kernels(spiral), kernels({{side, side}, naive::Line(side * side, 1)}));
}

TEST(Regions, LabelsMustFitTheirType) {
  const array board = (af::range({30, 30}, 0, s32) + af::range({30, 30}, 1, s32)) % 2 == 0;
  EXPECT_TRUE(
      refuses([&] { af::regions(board, AF_CONNECTIVITY_4, u8); }, AF_ERR_TYPE, {"450", "u8"}));
  EXPECT_EQ(af::max<int>(af::regions(board, AF_CONNECTIVITY_8, u8)), 1);
}

TEST(Canny, OutlinesADiscInEachImage) {
  const array outside = disc(300, 100.3);
  const array image = 200 * af::clamp(0.5 - outside, 0.0, 1.0);
  for (const auto kind : {AF_CANNY_THRESHOLD_MANUAL, AF_CANNY_THRESHOLD_AUTO_OTSU}) {
    const array edges = af::canny(af::join(2, image, image / 100, image * 0), kind, 0.2F, 0.6F);
    for (const int layer : {0, 1}) {
      EXPECT_LT(af::max<double>(af::abs(outside) * edges.slice(layer)), 1);
      // A closed line leaves an inside and an outside.
      EXPECT_EQ(af::max<int>(af::regions(edges.slice(layer) == 0)), 2);
    }
    EXPECT_FALSE(af::anyTrue<bool>(edges.slice(2)));
  }
}

TEST(Canny, EdgesDoNotDependOnWhereTheyLie) {
  af::setSeed(2);
  const array patch = af::pad(255 * af::randu(41, 37), {8, 8, 0, 0}, {8, 8, 0, 0}, AF_PAD_ZERO);
  const auto edges = [](const array& image) {
    return af::canny(image, AF_CANNY_THRESHOLD_MANUAL, 0.2F, 0.5F);
  };
  const auto placed = [](const array& x) {
    return af::pad(x, {520, 40, 0, 0}, {520, 50, 0, 0}, AF_PAD_ZERO);
  };
  EXPECT_GT(af::count<int>(edges(patch)), 100);
  EXPECT_TRUE(af::allTrue<bool>(edges(placed(patch)) == placed(edges(patch))));
}

TEST(Canny, WeakEdgesNeedAStrongOne) {
  const array shape = af::clamp(0.5 - disc(60, 20.3), 0.0, 1.0);
  // One disc fades from 100 to 20, and the other is 30 throughout.
  const array image = af::join(1, shape * (120 - 2 * af::range({60, 60})), shape * 30);
  const array edges = af::canny(image, AF_CANNY_THRESHOLD_MANUAL, 0.1F, 0.5F);
  EXPECT_TRUE(af::allTrue<bool>(af::anyTrue(edges(af::seq(11, 49), af::seq(60)), 1)));
  EXPECT_FALSE(af::anyTrue<bool>(edges.cols(60, 119)));
}

TEST(ConfidenceRegions, GrowToTheEdgeOfWhatIsAlike) {
  af::setSeed(2);
  const array is_inside = disc(50, 12) < 0;
  const array image = (100 * is_inside + 10 * af::randu(50, 50)).as(u8);
  const unsigned seed = 25;
  EXPECT_TRUE(
      matches(af::confidenceCC(image, 1, &seed, &seed, 3, 4, 2, 9), naive::to_host(9 * is_inside)));
  EXPECT_TRUE(refuses([&] { af::confidenceCC(image, af::constant(50, 1, 2, u32), 1, 2, 1, 1); },
                      AF_ERR_ARG, {"seedx", "50"}));
}

}  // namespace
