// Seeded windows, against the lists of their elements.
#include "graph/window.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

namespace kiln {
namespace {

struct Part {
  Shape shape;
  Index offset = 0;
  Strides strides;

  Window window() const { return {shape, offset, strides}; }
  std::vector<Index> elements() const {
    std::vector<Index> all = {offset};
    for (int axis = 0; axis < shape.size(); ++axis) {
      const size_t count = all.size();
      for (size_t at = count; at < count * shape[axis]; ++at)
        all.push_back(all[at - count] + strides[axis]);
    }
    return all;
  }
};

// A slice of an array of 6 by 5 by 4, which may be transposed.
Part random_part(std::mt19937& random) {
  const auto below = [&](Index bound) { return static_cast<Index>(random() % bound); };
  Part part = {{6, 5, 4}, 0, {1, 6, 30}};
  for (int axis = 0; axis < 3; ++axis) {
    const Index first = below(part.shape[axis]);
    const Index step = std::array<Index, 5>{1, 1, 2, 3, -1}[below(5)];
    part.shape[axis] = 1 + below(step < 0 ? first + 1 : (part.shape[axis] - 1 - first) / step + 1);
    part.offset += first * part.strides[axis];
    part.strides[axis] *= step;
  }
  const auto other = static_cast<int>(below(4) == 0 ? below(3) : 0);
  std::swap(part.shape[0], part.shape[other]);
  std::swap(part.strides[0], part.strides[other]);
  return part;
}

TEST(Window, NoOverlapIsMissedAndFewAreImagined) {
  std::mt19937 random(1);
  int apart = 0;
  int seen_apart = 0;
  for (int turn = 0; turn < 100'000; ++turn) {
    const Part a = random_part(random);
    const Part b = random_part(random);
    const auto own = a.elements();
    const auto other = b.elements();
    const bool meets = std::ranges::find_first_of(own, other) != own.end();
    const bool may_meet = may_overlap(a.window(), b.window());
    ASSERT_TRUE(may_meet || !meets) << turn;
    ASSERT_TRUE(!coincide(a.window(), b.window()) || own == other) << turn;
    ASSERT_TRUE(coincide(a.window(), a.window())) << turn;
    apart += meets ? 0 : 1;
    seen_apart += may_meet ? 0 : 1;
  }
  EXPECT_GT(seen_apart, apart * 0.9);
}

TEST(Window, AnotherShapeWalksThroughTheSameElements) {
  std::mt19937 random(2);
  int found = 0;
  for (int turn = 0; turn < 20'000; ++turn) {
    const Part from = random_part(random);
    const Index count = element_count(from.shape);
    const Index first = std::gcd(count, static_cast<Index>(1 + random() % 12));
    const Shape shape = {first, count / first};
    if (const auto strides = restrided(from.shape, from.strides, shape)) {
      ASSERT_EQ((Part{shape, from.offset, *strides}.elements()), from.elements()) << turn;
      ++found;
    }
  }
  EXPECT_GT(found, 5000);
}

}  // namespace
}  // namespace kiln
