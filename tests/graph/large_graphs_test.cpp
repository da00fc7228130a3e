// One configuration runs these with a million steps and a small stack. Work that grew with the
// square of the steps would never end there.
#include <kiln/gradient.h>
#include <kiln/statistics.h>

#include <numeric>

#include "support/naive.h"

namespace {

using af::array;
using naive::extra_peak;
using naive::holds;

const char* const wanted_steps = std::getenv("KILN_TEST_STEPS");
const int steps = wanted_steps != nullptr ? std::atoi(wanted_steps) : 20'000;

array stored(const array& x) { return x.eval(), x; }

TEST(LargeGraphs, AChainKeepsMemoryAndKernelsFlat) {
  array x = stored(af::range(af::dim4(3), 0, s32));
  const auto advance = [&](int count) {
    for (int step = 0; step < count; ++step) x = x + 1;
  };
  const size_t at_first = extra_peak([&] { advance(500); });
  EXPECT_EQ(naive::compilations([&] { EXPECT_LE(extra_peak([&] { advance(steps); }), at_first); }),
            0);
  EXPECT_TRUE(holds(x - steps, {500, 501, 502}));
}

TEST(LargeGraphs, ALoopOfTotalsKeepsMemoryAndKernelsFlat) {
  const array ones = stored(af::constant(1, 2, 4, s32));
  array total = af::constant(0, 2, s32);
  array history = af::constant(0, 2, 8, s32);
  const auto advance = [&](int turns) {
    for (int turn = 0; turn < turns; ++turn) {
      total += af::sum(ones, 1);
      if (turn % 50 == 49) history.col(turn / 50 % 8) = total;
    }
  };
  const size_t at_first = extra_peak([&] { advance(2000); });
  EXPECT_EQ(naive::compilations([&] { EXPECT_LE(extra_peak([&] { advance(steps); }), at_first); }),
            0);
  EXPECT_TRUE(holds(total / 4 - steps, {2000, 2000}));
}

TEST(LargeGraphs, DeepDiamondsAreWalkedOnce) {
  array x = stored(af::range(af::dim4(3), 0, s32));
  const int depth = steps / 10;
  for (int level = 0; level < depth; ++level) x = af::max(x + 1, x - 1);
  EXPECT_TRUE(holds(x - depth, {0, 1, 2}));
}

TEST(LargeGraphs, AnExpressionMayHaveThousandsOfInputs) {
  std::vector<array> terms;
  const int count = steps / 100;
  for (int term = 0; term < count; ++term) terms.emplace_back(1, &term);
  const double total = count * (count - 1.0) / 2;
  EXPECT_TRUE(holds(std::accumulate(terms.begin() + 1, terms.end(), terms[0]), {total}));
  for (size_t gap = 1; gap < terms.size(); gap *= 2) {
    for (size_t at = 0; at + gap < terms.size(); at += 2 * gap) terms[at] += terms[at + gap];
  }
  EXPECT_TRUE(holds(terms[0], {total}));
}

TEST(LargeGraphs, AGradientGoesBackThroughALongChain) {
  const int length = steps / 10;
  const auto chain = [&](const array& x) {
    array y = x;
    for (int step = 1; step < length; ++step) y = y + x;
    return y;
  };
  EXPECT_TRUE(holds(kiln::grad(chain)(af::constant(3, 1)), {1.0 * length}));
}

// As a garbage collector leaves them.
class ManyPendingResults : public testing::Test {
 protected:
  const int count = steps / 10;
  const array source = stored(af::range(3));
  std::vector<array> pending;

  ManyPendingResults() {
    for (int turn = 0; turn < count; ++turn) pending.push_back(source + turn);
  }
  ~ManyPendingResults() override { EXPECT_TRUE(holds(pending[7], {7, 8, 9})); }
};

TEST_F(ManyPendingResults, DoNotSlowAssignments) {
  array table = stored(af::constant(0, 4, 2000));
  array earlier;
  for (int turn = 0; turn < count; ++turn) {
    earlier = table.row(0) + 0 * af::max(table, 0);
    table(0, 0) = turn;
    if (turn % 1000 != 1) continue;
    ASSERT_EQ(earlier.scalar<float>(), turn - 1);
  }
}

TEST_F(ManyPendingResults, DoNotSlowTakingAddresses) {
  const array own = stored(af::constant(5, 3));
  for (int turn = 0; turn < count; ++turn) own.lock(), own.unlock();
  EXPECT_TRUE(holds(own, {5, 5, 5}));
}

TEST(LargeGraphs, ManyViewsDoNotSlowAssignments) {
  const int count = steps / 10;
  for (const size_t kept : {count, 1}) {
    array line = stored(af::range(count + 1));
    std::vector<array> views;
    for (int at = 0; at < count; ++at) views.emplace_back(line(at));
    views.resize(kept);
    for (int turn = 1; turn <= count; ++turn) line(count) = -turn;
    line(af::seq(count)) = -1;
    EXPECT_TRUE(holds(views.back(), {static_cast<double>(kept - 1)}));
    EXPECT_TRUE(holds(line(count), {-1.0 * count}));
  }
}

}  // namespace
