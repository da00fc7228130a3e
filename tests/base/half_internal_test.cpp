#include "base/half.h"

#include <gtest/gtest.h>

#include <cmath>

namespace kiln {
namespace {

constexpr uint16_t largest = 0x7bff;

double by_definition(int bits) {
  const int exponent = bits >> 10;
  const int fraction = bits & 1023;
  return exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
}

TEST(Half, EveryFiniteValueConvertsExactly) {
  for (uint16_t bits = 0; bits <= largest; ++bits) {
    ASSERT_EQ(half_to_float(bits), by_definition(bits));
    ASSERT_EQ(float_to_half(static_cast<float>(-by_definition(bits))), bits | 0x8000);
  }
}

TEST(Half, RoundsOnceToNearestEven) {
  for (uint16_t bits = 0; bits <= largest; ++bits) {
    const double middle = (by_definition(bits) + by_definition(bits + 1)) / 2;
    ASSERT_EQ(double_to_half(middle), bits + bits % 2);
    ASSERT_EQ(double_to_half(std::nextafter(middle, 0)), bits);
    ASSERT_EQ(double_to_half(std::nextafter(middle, 1e9)), bits + 1);
  }
  EXPECT_TRUE(std::isnan(half_to_float(float_to_half(NAN))));
}

}  // namespace
}  // namespace kiln
