// Kinds of fault that users of array libraries have run into. Each test is named for one, and
// passes if Kiln does not have it.
#include <kiln/statistics.h>

#include <cmath>

#include "support/naive.h"
#include "support/system.h"

namespace {

using af::array;
using af::seq;
using naive::counting;
using naive::holds;

TEST(KnownFault, ReshapingALazyArrayDisturbsItsOtherUses) {
  const array v = array{1.F, 2.F, 3.F} * 2;
  EXPECT_TRUE(holds(af::tile(af::moddims(v, 1, 3), 3, 1) * 10 + af::tile(v, 1, 3),
                    {22, 24, 26, 42, 44, 46, 62, 64, 66}));
}

// The Agreement tests compare the other functions of a view with those of its copy.
TEST(KnownFault, AViewIsReadWithItsParentsOffsetOrStrides) {
  const array view = counting(4, 4)(seq(1, 2), seq(1, 2));
  float value = 0;
  unsigned position = 0;
  af::max(&value, &position, view);
  EXPECT_EQ(std::pair(value, position), std::pair(10.F, 3U));
  af::min(&value, &position, view);
  EXPECT_EQ(std::pair(value, position), std::pair(5.F, 0U));
}

TEST(KnownFault, OneNaNLeavesASortOutOfOrder) {
  EXPECT_TRUE(holds(af::sort(array({4.F, NAN, 1.F, 3.F, 2.F})), {1, 2, 3, 4, NAN}));
}

TEST(KnownFault, ALongFloatTotalStopsGrowing) {
  EXPECT_EQ(af::norm(af::constant(1, 1 << 26)), 8192);
}

TEST(KnownFault, AStepIsIgnoredBesideAnIndexArray) {
  array a = counting(2, 6);
  EXPECT_TRUE(holds(a(array{1}, seq(0, 5, 2)), {1, 5, 9}));
  a(array{1}, seq(0, 5, 2)) = -1;
  EXPECT_TRUE(holds(a, {0, -1, 2, 3, 4, -1, 6, 7, 8, -1, 10, 11}));
}

TEST(KnownFault, AKeptProxyUsesAFreedIndex) {
  array a = counting(2, 3);
  auto kept = a(af::span, array{1, 0, 1}.as(b8));
  const array other = counting(3);
  EXPECT_TRUE(holds(kept, {0, 1, 4, 5}));
}

TEST(KnownFault, AnAssignmentOverwritesItsOwnSource) {
  array a = counting(6);
  a(seq(1, 5)) = a(seq(0, 4));
  EXPECT_TRUE(holds(a, {0, 0, 1, 2, 3, 4}));
  array b = counting(50000);
  b(seq(af::end, 0, -1)) = b;
  EXPECT_TRUE(holds(b(seq(0, 49999, 49999)), {49999, 0}));
}

TEST(KnownFault, IntegerPowersPassThroughFloats) {
  EXPECT_TRUE(holds(af::pow(array{-7, 3}, array{2, 19}), {49, 1162261467}));
  EXPECT_EQ(af::pow(array{3LL}, array{39LL}).scalar<long long>(), 4052555153018976267LL);
  EXPECT_EQ(af::pow(array{3LL}, 39).scalar<long long>(), 4052555153018976267LL);
}

TEST(KnownFault, MatmulMisreadsAStridedRow) {
  const array a(af::dim4(2, 2), {1.F, 2.F, 3.F, 4.F});
  const array whole = counting(3, 2) + 1;
  whole.eval();
  EXPECT_TRUE(holds(af::matmulTT(a, whole.row(1)), {12, 26}));
  EXPECT_TRUE(holds(af::matmulNT(a, whole.row(1)), {17, 24}));
}

TEST(KnownFault, JoinReordersSharedPartsOrRefusesAnEmptyOne) {
  const array x = array{1.F, 2.F} + 1;
  EXPECT_TRUE(holds(af::join(0, x * 10, array(), x), {20, 30, 2, 3}));
}

TEST(KnownFault, InconsistentSparseInputIsAccepted) {
  const auto expand = [] {
    af::dense(af::sparse(3, 3, array{1.F, 2.F, 3.F}, array{0, 1, 2, 2}, array{0, 1, 2}));
  };
  EXPECT_TRUE(naive::refuses(
      expand, AF_ERR_ARG, {"rowIdx[3] is 2, but the last offset must equal the number of values"}));
}

TEST(KnownFault, ChainedIndexingLeaks) {
  array a = counting(16, 16);
  const auto turns = [&](int count) {
    for (int turn = 0; turn < count; ++turn) {
      const array part = a.rows(2, 9).cols(1, 4);
      a.col(0) = a.col(1);
    }
    af::sync();
    size_t buffers = 0;
    af::deviceMemInfo(nullptr, nullptr, nullptr, &buffers);
    return std::pair(buffers, host::heap_bytes_in_use());
  };
  // A compiler in the background grows the heap for a while, but a leak goes on.
  auto [buffers, heap] = turns(2000);
  for (int round = 0; round < 10; ++round) {
    const auto [later_buffers, later_heap] = turns(200'000);
    ASSERT_EQ(later_buffers, buffers);
    if (later_heap < std::exchange(heap, later_heap) + 1'000'000) return;
  }
  FAIL() << "the heap keeps growing, to " << heap << " bytes";
}

TEST(KnownFault, RunningTotalsKeepCompiling) {
  const array m = af::constant(1, 8, 4);
  array s = af::constant(0, 8);
  array t = af::constant(0, 8);
  const auto turns = [&] {
    for (int turn = 0; turn < 500; ++turn) {
      s += af::sum(m, 1);
      t += s;
    }
  };
  turns();
  EXPECT_EQ(naive::compilations(turns), 0);
  EXPECT_TRUE(holds(s, std::vector<double>(8, 4000)));
  EXPECT_TRUE(holds(t, std::vector<double>(8, 2002000)));
}

TEST(KnownFault, BatchesPastAGridsLimitComeBackAsZeros) {
  const array result = af::matmul(af::constant(1, 2, 3), af::constant(2, 3, 1, 300, 300));
  EXPECT_TRUE(holds(result, std::vector<double>(180'000, 6)));
}

// `kiln bench loops` times these two beside the loops.
TEST(KnownFault, ExtraPassesAndTemporariesLoseToAPlainLoop) {
  array a = af::constant(2, 1 << 22, f64);
  array b = af::constant(4, 1 << 22, f64);
  array m = af::constant(1, 512, 512);
  af::eval(a, b, m);
  const auto expect_one_pass = [](const array& result, double each) {
    kiln::reset_peak_bytes();
    const size_t before = kiln::statistics().bytes_in_use;
    const auto launches = naive::launches([&] { result.eval(); });
    // A GPU has too many lanes for 512 rows, so it splits them.
    if (af::getActiveBackend() == AF_BACKEND_CPU && !std::getenv("KILN_CPU_SCHEDULES")) {
      EXPECT_EQ(launches, 1);
      EXPECT_EQ(kiln::statistics().peak_bytes - before, result.bytes());
    }
    EXPECT_TRUE(holds(result, std::vector(result.elements(), each)));
  };
  expect_one_pass(af::sqrt(a * a + b * a * b), 6);
  expect_one_pass(af::sum(m, 1), 512);
}

}  // namespace
