#include <algorithm>
#include <cmath>
#include <numeric>
#include <thread>

#include "support/naive.h"

namespace {

using af::array;
using naive::holds;

// Those of x whose element of `mask` is not 0.
naive::Line picked(const naive::Array& x, const naive::Array& mask) {
  naive::Line line;
  for (size_t at = 0; at < x.values.size(); ++at) {
    if (mask.values[at] != 0) line.push_back(x.values[at]);
  }
  return line;
}

class Masks : public testing::TestWithParam<af::dim4> {
 protected:
  std::mt19937 random_{3};
  const naive::Array first_ = naive::reals(GetParam(), random_);
  const naive::Array second_ = naive::reals(GetParam(), random_);
  const naive::Array chosen_ = naive::whole_numbers(GetParam(), 0, 1, random_);
  array z_ = naive::to_device(first_, f32);
  array c_ = naive::to_device(second_, f32);
  array m_ = naive::to_device(chosen_, b8);
};

TEST_P(Masks, AnUpdateIsOneLaunch) {
  af::eval(z_, c_, m_);
  const auto update = [&] {
    z_(m_) = af::abs(z_(m_)) * z_(m_) + c_(m_);
    z_(m_) *= 3;
    z_(!m_) = 0.25;
    z_.eval();
  };
  EXPECT_EQ(naive::launches(update), 1U);
  const auto element = [&](const naive::At& at) {
    return chosen_[at] != 0 ? 3 * (std::abs(first_[at]) * first_[at] + second_[at]) : 0.25;
  };
  EXPECT_TRUE(naive::matches(z_, naive::generate(GetParam(), element), 1e-6));
}

TEST_P(Masks, TotalsLeaveTheRestOut) {
  const naive::Line line = picked(first_, chosen_);
  const double total = std::accumulate(line.begin(), line.end(), 0.0);
  z_(!m_) = af::NaN;
  EXPECT_NEAR(af::sum<double>(z_(m_)), total, 1e-3);
  EXPECT_NEAR(af::mean<double>(z_(m_)), total / static_cast<double>(line.size()), 1e-6);
}

TEST_P(Masks, WhatWasPickedKeepsItsValuesAndGetsItsDims) {
  const array part = z_(m_) + 0;
  const array positions = af::where(m_);
  z_(0) = 9;
  z_(af::end) = 9;
  m_(af::seq(3)) = m_(af::seq(3)) == 0;
  const naive::Line line = picked(first_, chosen_);
  std::vector<std::jthread> readers(3);
  for (std::jthread& reader : readers)
    reader = std::jthread([&] { EXPECT_TRUE(holds(part, line, 1e-7)); });
  EXPECT_EQ(part.dims(z_.isrow() ? 1 : 0), std::ssize(line));
  EXPECT_TRUE(holds(c_(positions), picked(second_, chosen_), 1e-7));
}

TEST_P(Masks, DifferentMasksAreCounted) {
  const array other = af::moddims(af::flip(af::flat(m_), 0), m_.dims());
  z_(m_) = c_(other);
  naive::Array reversed = chosen_;
  std::ranges::reverse(reversed.values);
  EXPECT_TRUE(holds(z_(m_), picked(second_, reversed), 1e-7));
  EXPECT_TRUE(naive::refuses([&] { z_(m_) = c_(m_ || !m_); }, AF_ERR_SIZE));
  EXPECT_TRUE(naive::refuses([&] { return z_(m_) & 1; }, AF_ERR_TYPE));
}

TEST_P(Masks, OneThatPicksNothingChangesNothing) {
  const array none = z_ > 2;
  z_(none) = af::sqrt(c_(none));
  z_(none) += 1;
  EXPECT_TRUE(naive::matches(z_, first_, 1e-7));
  EXPECT_TRUE((z_(none) * 2).isempty());
  EXPECT_EQ(af::sum<float>(z_(none)), 0);
}

INSTANTIATE_TEST_SUITE_P(Shapes, Masks,
                         testing::Values(af::dim4(301), af::dim4(1, 45), af::dim4(67, 131, 3)));

}  // namespace
