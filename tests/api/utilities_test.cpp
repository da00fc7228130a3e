#include <af/internal.h>
#include <af/macros.h>

#include <climits>
#include <cmath>
#include <optional>

#include "support/naive.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace {

using af::array;
using naive::holds;

TEST(OlderNames, MeanWhatTheNewOnesDo) {
  const array x({2.F, 0.F, 2.F, 3.F});
  EXPECT_FALSE(af::alltrue<bool>(x));
  EXPECT_TRUE(holds(af::anytrue(x), {1}));
  EXPECT_EQ(af::mul<float>(x + 1), 36);
  EXPECT_TRUE(holds(af::setintersect(af::setunique(x), af::setunion(x(0), x(1))), {0, 2}));
  EXPECT_TRUE(holds(af::filter(x, array({1.F, 1.F, 1.F})), {2, 4, 5, 5}));
  EXPECT_TRUE(holds(af::gaussiankernel(2, 1), {0.5, 0.5}));
  EXPECT_TRUE(holds(af::histequal(x, af::histogram(x, 4, 0, 4)), {2, 0, 2, 3}));
  EXPECT_EQ(af::deviceget(), af::getDevice());
  EXPECT_FLOAT_EQ(af::var<float>(x, true), 4.75F / 3);
  EXPECT_FLOAT_EQ(af::var<float>(x, false), 4.75F / 4);
}

TEST(HostNumbers, KeepEveryDigitOfALongBesideItsPosition) {
  constexpr long long large = (1LL << 60) + 1;
  const array x({large + 2, large, large + 4});
  long long value = 0;
  unsigned position = 0;
  af::min(&value, &position, x);
  EXPECT_EQ(std::pair(value, position), std::pair(large, 1U));
  af::max(&value, &position, x);
  EXPECT_EQ(std::pair(value, position), std::pair(large + 4, 2U));
}

TEST(HostNumbers, OutsideAnIntegersRangeHaveOneValue) {
  const auto only = [](float value) { return af::constant(value, 1); };
  EXPECT_EQ(af::sum<int>(only(NAN)), 0);
  EXPECT_EQ(af::sum<int>(only(1e30F)), INT_MAX);
  EXPECT_EQ(af::sum<long long>(only(-INFINITY)), LLONG_MIN);
  EXPECT_EQ(af::sum<unsigned long long>(only(0x1.8p63F)), 3ULL << 62);
  EXPECT_EQ(af::sum<int>(af::constant(UINT_MAX, 1, u32)), -1);
  EXPECT_EQ(af::sum<unsigned>(only(-2)), 0U);
}

TEST(Colour, SpacesHaveTheirKnownPoints) {
  const array orange({1, 1, 3}, {1.F, 0.5F, 0.F});
  EXPECT_TRUE(holds(af::colorspace(orange, AF_HSV, AF_RGB), {1.0 / 12, 1, 1}, 1e-6));
  EXPECT_TRUE(holds(af::hsv2rgb(af::rgb2hsv(orange)), {1, 0.5, 0}, 1e-6));
  EXPECT_TRUE(holds(af::rgb2ycbcr(af::constant(1, 1, 1, 3)), {235, 128, 128}, 1e-6));
  EXPECT_TRUE(
      holds(af::ycbcr2rgb(af::rgb2ycbcr(orange, AF_YCC_709), AF_YCC_709), {1, 0.5, 0}, 1e-6));
  EXPECT_TRUE(holds(af::gray2rgb(af::constant(2, 1), 1, 2, 3), {2, 4, 6}));
}

TEST(Settings, TheDepthOfExpressionsCanBeLowered) {
  const int usual = af::getMaxJitLen();
  af::setMaxJitLen(10);
  array x = af::range(3);
  EXPECT_GE(naive::launches([&] {
              for (int turn = 0; turn < 40; ++turn) x += 1;
            }),
            3);
  af::setMaxJitLen(usual);
  EXPECT_TRUE(holds(x, {40, 41, 42}));
  EXPECT_TRUE(naive::refuses([] { af::setMaxJitLen(0); }, AF_ERR_ARG, {"jitLen is 0"}));
}

TEST(Settings, TheProgramMayChooseTheKernelCache) {
  const auto folder = [] {
    size_t length = 0;
    af_get_kernel_cache_directory(&length, nullptr);
    std::string path(length, ' ');
    af_get_kernel_cache_directory(&length, path.data());
    return path;
  };
  const std::string usual = folder();
  af_set_kernel_cache_directory("elsewhere", 1);
  EXPECT_EQ(folder(), "elsewhere");
  const auto written = [](std::optional<size_t> room) {
    std::string path(11, '*');
    const af_err status = af_get_kernel_cache_directory(room ? &*room : nullptr, path.data());
    return status == AF_ERR_SIZE ? "too short" : path;
  };
  EXPECT_EQ(written(8), "too short");
  EXPECT_EQ(written(9), "elsewhere**");
  EXPECT_EQ(written(10), std::string("elsewhere") + '\0' + '*');
  EXPECT_EQ(written({}), "elsewhere**");
  EXPECT_EQ(af_get_kernel_cache_directory(nullptr, nullptr), AF_ERR_ARG);
  af_set_kernel_cache_directory(usual.c_str(), 0);
  EXPECT_EQ(folder(), usual);
}

TEST(Macros, SayWhereTheyAre) {
  testing::internal::CaptureStdout();
  AF_MSG("%d apples", 3)
  AF_MEM_INFO("now");
  const std::string printed = testing::internal::GetCapturedStdout();
  EXPECT_NE(printed.find(": 3 apples\nnow at " __FILE__), std::string::npos) << printed;
}

}  // namespace
