// Fusion is tested by counting kernels and bytes, which needs no clock.
#include <kiln/statistics.h>

#include "cli/workloads/workloads.h"
#include "support/naive.h"

namespace {

using af::array;
using naive::compilations;
using naive::launches;

array input(const af::dim4& dims) {
  array result = af::randu(dims) + 0.5;
  return af::eval(result);
}

struct Budget {
  const char* workload;
  dim_t size;
  unsigned kernels;
};

std::ostream& operator<<(std::ostream& stream, const Budget& budget) {
  return stream << budget.workload;
}

class Workloads : public testing::TestWithParam<Budget> {};

TEST_P(Workloads, KeepToTheirKernelsAndMemory) {
  const Budget budget = GetParam();
  const bench::Workload& workload = *bench::workloads_named(budget.workload).front();
  const size_t before = kiln::statistics().bytes_in_use;
  bench::Arrays arrays;
  for (const af::dim4& dims : workload.input_dims(budget.size)) arrays.push_back(input(dims));
  kiln::reset_peak_bytes();
  bench::Arrays outputs;
  const auto run = [&] {
    outputs = workload.run(arrays, budget.size);
    af::sync();
  };
  EXPECT_LE(launches(run), budget.kernels);

  if (budget.kernels > 2) return;
  size_t bytes = 0;
  arrays.insert(arrays.end(), outputs.begin(), outputs.end());
  for (const array& each : arrays) bytes += each.bytes();
  const size_t two_smallest_buffers = 2048;
  EXPECT_LE(kiln::statistics().peak_bytes - before, bytes + bytes / 20 + two_smallest_buffers);
}

INSTANTIATE_TEST_SUITE_P(
    Fusion, Workloads,
    testing::Values(Budget{"triad", 1 << 18, 1}, Budget{"black_scholes", 1 << 18, 1},
                    Budget{"distance", 1 << 20, 2}, Budget{"softmax", 1 << 20, 1},
                    Budget{"heat", 256, 20}, Budget{"pi", 1 << 20, 2},
                    Budget{"nearest_centre", 1 << 14, 1}, Budget{"small_steps", 1000, 1000}));

TEST(Fusion, NamedStepsCostNothingAtSync) {
  const array x = input({512, 300});
  const auto run = [&] {
    const array largest = af::tile(af::max(x, 0), 512);
    const array odds = af::exp(x - largest);
    const array result = odds / af::sum(odds, 0);
    af::sync();
    EXPECT_GT(result.allocated(), 0);
    EXPECT_EQ(odds.allocated(), 0);
  };
  EXPECT_EQ(launches(run), 1);
}

TEST(Fusion, SyncLeavesElementwiseMathsLazy) {
  const array lazy = input(100) * 2;
  EXPECT_EQ(launches([] { af::sync(); }), 0);
}

TEST(Fusion, EachSyncFindsTheWorkThatIsNewSinceTheLast) {
  const array x = input(100);
  std::vector<array> lazy;
  for (int round = 0; round < 4; ++round) {
    const array total = af::sum(x);
    lazy.push_back(x + round);
    EXPECT_EQ(launches([] { af::sync(); }), 1);
    EXPECT_GT(total.allocated(), 0);
    if (round % 2 == 1) lazy.pop_back();
  }
}

TEST(Fusion, ViewsAndStencilsJoinTheirNeighbours) {
  const array x = input({200, 300});
  const array filter = input({3, 3});
  EXPECT_EQ(launches([&] { (af::flip(x.T() * 2, 1) + 1).eval(); }), 1);
  EXPECT_EQ(launches([&] { (af::convolve2(x + 1, filter) - x).eval(); }), 1);
  EXPECT_EQ(launches([&] { af::stdev(x, AF_VARIANCE_SAMPLE, 0).eval(); }), 1);
  EXPECT_EQ(launches([&] { af::moddims(af::sum(x, 0), 300).eval(); }), 1);
}

TEST(Fusion, ChangingScalarsAndOffsetsCompileNothing) {
  array x = input({300, 200});
  const auto turns = [&](int first, int count) {
    for (int turn = first; turn < first + count; ++turn) {
      x = x * (1 - 1e-4 * turn) + af::sin(x) * (turn / 1000.0);
      x.eval();
      x(turn, af::span) = x(turn + 1, af::span) + turn;
      EXPECT_GT(af::sum<float>(x(af::span, af::seq(turn, turn + 99))), 0);
    }
  };
  turns(0, 5);
  EXPECT_EQ(compilations([&] { turns(5, 60); }), 0);
}

TEST(Fusion, SmallArraysOfAnySizeShareAKernel) {
  const auto run = [](dim_t rows, dim_t columns) { (input({rows, columns}) * 3 - 1).eval(); };
  run(5, 7);
  run(9, 11);
  const unsigned long long compiled = compilations([&] {
    for (dim_t rows = 17; rows < 60; rows += 2) run(rows, 3);
  });
  EXPECT_LE(compiled, 3);
}

TEST(Fusion, AChainThatIsOnlyEverSummedDoesNotGrow) {
  array x = input(1000);
  const auto turns = [&] {
    for (int turn = 0; turn < 12; ++turn) {
      x = af::cos(x) + 1;
      EXPECT_GT(af::sum<float>(x), 0);
    }
  };
  turns();
  EXPECT_EQ(compilations(turns), 0);
}

TEST(Fusion, RepeatedWorkIsStoredButCheapBroadcastsAreNot) {
  const array costly = af::erf(input(2000));
  const array outer = input(600) * input({1, 600});
  for (int turn = 0; turn < 4; ++turn) {
    (costly + turn).eval();
    af::sum(outer, 1).eval();
  }
  EXPECT_GT(costly.allocated(), 0);
  EXPECT_EQ(outer.allocated(), 0);
}

TEST(Fusion, AStencilWithoutEvalDoesNotBlowUp) {
  array u = af::constant(0, 40, 40, s32);
  u(0) = 1;
  for (int step = 0; step < 12; ++step)
    u = af::shift(u, 1) + af::shift(u, -1) + af::shift(u, 0, 1) + af::shift(u, 0, -1);
  EXPECT_EQ(af::sum<int>(u), 1 << 24);
}

TEST(Fusion, ManyArraysEvaluateTogether) {
  std::vector<array> arrays;
  std::vector<array*> pointers;
  arrays.reserve(300);
  for (int value = 0; value < 300; ++value)
    pointers.push_back(&arrays.emplace_back(array{value, 1} * 2));
  EXPECT_LE(launches([&] { af::eval(300, pointers.data()); }), 8);
  for (int value = 0; value < 300; value += 37)
    EXPECT_TRUE(naive::holds(arrays[value], {2.0 * value, 2}));
}

}  // namespace
