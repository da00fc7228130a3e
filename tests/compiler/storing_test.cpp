// What the engine stores unasked, and what it lets go of, by counts of bytes.
#include <kiln/kernel.h>
#include <kiln/statistics.h>

#include "support/naive.h"

namespace {

using af::array;
using af::seq;
using naive::extra_peak;
using naive::holds;

constexpr size_t mebibyte = 1 << 20;

array stored(const array& x) { return x.eval(), x; }
size_t bytes_in_use() { return kiln::statistics().bytes_in_use; }

// Computed afresh at each use, the last of these steps would take 32^12 times the first's time.
TEST(Recomputation, OfStepsFromABroadcastIsBounded) {
  std::mt19937 random(1);
  const naive::Array moves = naive::whole_numbers({32, 32}, 0, 99, random);
  const naive::Array left = naive::whole_numbers({1, 1, 2100}, 0, 99, random);
  const naive::Array right = naive::whole_numbers({32}, 0, 99, random);
  const array table = naive::to_device(moves, s32);
  array best = naive::to_device(left, s32) * naive::to_device(right, s32);
  naive::Array wanted =
      naive::generate({32, 1, 2100}, [&](auto at) { return left[at] * right[at]; });
  for (int step = 0; step < 12; ++step) {
    best = af::moddims(af::max(best + table, 0), 32, 1, 2100);
    wanted = naive::generate(wanted.dims, [&](const naive::At& at) {
      double most = 0;
      for (dim_t from = 0; from < 32; ++from)
        most = std::max(most, wanted[{from, 0, at[2], 0}] + moves[{from, at[0], 0, 0}]);
      return most;
    });
  }
  EXPECT_TRUE(naive::matches(best, wanted));
}

TEST(Recomputation, OfAHeldDistanceMatrixEnds) {
  const array points = stored(af::randu(8, 500));
  const array gaps = points - af::moddims(points, 8, 1, 500);
  const array distances = af::sqrt(af::sum(gaps * gaps, 0));
  for (int use = 0; use < 4; ++use) EXPECT_EQ(af::count<int>(distances < 3 + use), 500 * 500);
  EXPECT_GT(distances.allocated(), 0);
  EXPECT_EQ(gaps.allocated(), 0);
}

TEST(Sync, StoresNoBroadcast) {
  for (const dim_t count : {2000, 3'000'000}) {
    const array z = stored(af::range(count));
    const array gaps = af::abs(z - af::flip(z, 0).T());
    const array turned = gaps.T();
    const array nearest = af::min(af::moddims(gaps, count, 2, count / 2), 1);
    EXPECT_LE(extra_peak([] { af::sync(); }), std::max<size_t>(2 * z.bytes(), 9 * mebibyte));
    EXPECT_EQ(turned.allocated(), 0);
    EXPECT_EQ(nearest.allocated() > 0, count == 2000);
    EXPECT_TRUE(holds(gaps(seq(2), 0), {count - 1.0, count - 2.0}));
  }
}

array looked_at(const array& x) {
  EXPECT_EQ(af::count<int>(x < 0), 0);
  return x;
}

TEST(SmallResults, DoNotKeepEachStepAlive) {
  constexpr int count = 1 << 19;
  using Keep = array (*)(const array&);
  const std::pair<Keep, double> kinds[] = {
      {[](const array& u) -> array { return u(5); }, 1},
      {[](const array& u) -> array { return u(seq(9)).copy(); }, 1},
      {[](const array& u) -> array { return u(seq(0, count - 1, count / 8.0)); }, 1},
      {[](const array& u) -> array { return af::sum(u); }, count},
      {[](const array& u) { return looked_at(af::max(u(5), u(6))); }, 1}};
  for (const auto& [keep, factor] : kinds) {
    array u = stored(af::constant(0, count, s32));
    std::vector<array> history;
    const auto run = [&, keep = keep] {
      for (int step = 0; step < 100; ++step) history.push_back(keep(u = stored(u + 1)));
    };
    EXPECT_LE(extra_peak(run), 40 * mebibyte);
    for (const int step : {0, 57, 99}) EXPECT_TRUE(holds(history[step](0), {(step + 1) * factor}));
  }
}

TEST(SmallResults, LetGoBeforeTheNextLargeArrayIsMade) {
  constexpr int count = 1 << 23;
  const array element = stored(af::range(count))(77);
  EXPECT_LE(extra_peak([] { stored(af::constant(1, count)); }), mebibyte);
  EXPECT_TRUE(holds(element, {77}));
}

TEST(SmallResults, LetGoAtACollection) {
  const size_t before = bytes_in_use();
  const array total = af::sum(stored(af::constant(2, 1 << 18)));
  af::deviceGC();
  EXPECT_LE(bytes_in_use(), before + 4096);
  EXPECT_TRUE(holds(total, {1 << 19}));
}

TEST(SmallResults, ThatCoverTheirArrayGoOnSharingIt) {
  std::vector<array> columns;
  {
    const array matrix = naive::counting(1000, 300);
    for (int column = 0; column < 300; ++column) columns.emplace_back(matrix.col(column));
  }
  EXPECT_EQ(naive::launches([] { af::deviceGC(); }), 0);
  EXPECT_TRUE(holds(columns[2](1), {2001}));
}

auto adding(int number) {
  return kiln::Function("add", [=](kiln::Int x) { return x + number; });
}

TEST(Caches, DropOldKernelsAndMakeThemAgain) {
  if (af::getActiveBackend() != AF_BACKEND_CPU || std::getenv("KILN_CPU_COMPILER") != nullptr)
    GTEST_SKIP() << "it would compile thousands of kernels";
  const array x = stored(af::range(af::dim4(3), 0, s32));
  const array pending = adding(-5)(x);
  const auto busy = [&] { EXPECT_TRUE(holds(x * x, {0, 1, 4})); };
  const auto idle = [&] { EXPECT_TRUE(holds(x ^ (x * x), {0, 0, 6})); };
  idle();
  busy();
  for (int number = 0; number < 2200; ++number) {
    ASSERT_TRUE(holds(adding(number)(x) - number, {0, 1, 2}));
    ASSERT_EQ(naive::compilations(busy), 0);
  }
  EXPECT_EQ(naive::compilations(idle), 1);
  EXPECT_TRUE(holds(pending, {-5, -4, -3}));
}

}  // namespace
