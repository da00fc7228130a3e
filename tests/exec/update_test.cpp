#include <kiln/statistics.h>

#include <cmath>
#include <numeric>
#include <thread>

#include "support/naive.h"

namespace {

using af::array;
using af::seq;

using naive::counting;
using naive::extra_peak;
using naive::holds;

TEST(Update, WritingColumnsNeverCopiesTheArray) {
  array a = counting(1000, 100);
  const array first = a.col(0);
  const array total = af::sum(a, 1);
  const auto write = [&] {
    for (int column = 1; column < 100; ++column) a.col(column) = a.col(column - 1) + 1;
    a.col(0) += 5;
    a(3) = a(4) * 2;
    a.row(7) = a.row(8);
  };
  EXPECT_LT(extra_peak(write), a.bytes() / 10);
  EXPECT_TRUE(holds(a(seq(2, 7), 0), {7, 18, 9, 10, 11, 13}));
  EXPECT_TRUE(holds(a(0, 99), {99}));
  EXPECT_TRUE(holds(first(seq(3)), {0, 1, 2}));
  EXPECT_TRUE(holds(total(0), {4950000}));
}

TEST(Update, APartOfAPartIsWrittenWhereItLies) {
  array a = af::constant(0, 300, 200, 3);
  a(0) = 0;
  const auto write = [&] {
    for (int column = 0; column < 5; ++column) a.slice(1).col(column) = column;
    a.slices(1, 2).slice(-1).cols(3, 9).row(2) += 1;
    a(seq(298, 2, -2), af::span, 0).rows(1, 2).col(-1) = 7;
    a(af::span, array({8, 4, 6}), 0).col(1).row(5) = 9;
    af::sync();
  };
  EXPECT_LT(extra_peak(write), a.bytes() / 15);
  EXPECT_TRUE(holds(a(299, seq(6), 1), {0, 1, 2, 3, 4, 0}));
  EXPECT_TRUE(holds(a(2, seq(2, 10), 2), {0, 1, 1, 1, 1, 1, 1, 1, 0}));
  EXPECT_TRUE(holds(a(seq(293, 298), 199, 0), {0, 7, 0, 7, 0, 0}));
  EXPECT_TRUE(holds(a(5, 4, 0), {9}));
  EXPECT_EQ(af::sum<int>(a), 3000 + 7 + 14 + 9);
  EXPECT_THROW(a.cols(0, 3).col(4) = 1, af::exception);
}

TEST(Update, SmallStepsShareLaunchesAcrossEval) {
  if (af::getActiveBackend() != AF_BACKEND_CPU)
    GTEST_SKIP() << "nothing is deferred once another test has taken the device's queue";
  array x = counting(100);
  const auto before = kiln::statistics().launches;
  for (int turn = 0; turn < 1000; ++turn) {
    x = x + 3;
    x.eval();
  }
  EXPECT_LT(kiln::statistics().launches - before, 100U);
  EXPECT_TRUE(holds(x(seq(2)), {3000, 3001}));
}

TEST(Update, CopiesViewsAndPendingResultsKeepTheirValues) {
  for (const dim_t size : {4, 20000}) {
    array a = counting(size);
    const array same = a;  // NOLINT(performance-unnecessary-copy-initialization)
    const array copied = a.copy();
    const array doubled = a * 2;
    array view = a(seq(1, 2));
    a(1) = -1;
    view(1) = -2;
    EXPECT_TRUE(holds(a(seq(3)), {0, -1, 2}));
    EXPECT_TRUE(holds(same(seq(3)), {0, 1, 2}));
    EXPECT_TRUE(holds(copied(seq(3)), {0, 1, 2}));
    EXPECT_TRUE(holds(doubled(seq(3)), {0, 2, 4}));
    EXPECT_TRUE(holds(view, {1, -2}));
  }
}

TEST(Update, AFailedAssignmentChangesNothing) {
  array a = counting(2, 3);
  EXPECT_TRUE(
      naive::refuses([&] { a(seq(4)) = counting(3); }, AF_ERR_SIZE, {"[4 1 1 1]", "f32[3 1 1 1]"}));
  EXPECT_TRUE(naive::matches(a, {{2, 3}, {0, 1, 2, 3, 4, 5}}));
}

TEST(Update, ThreadsShareLazyArraysAndWriteTheirOwn) {
  const array shared = af::sqrt(counting(30000) * counting(30000));
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int number = 0; number < 4; ++number) {
    threads.emplace_back([&shared, number] {
      for (int turn = 0; turn < 20; ++turn) {
        array own = shared;
        own(0) = number;
        EXPECT_TRUE(holds(own(seq(3)), {static_cast<double>(number), 1, 2}));
        EXPECT_EQ(af::min<float>(shared + turn), turn);
      }
    });
  }
}

TEST(Update, SlicesOfALazyArrayDoNotStoreIt) {
  const array x = af::randu(256, 256, 9);
  x.eval();
  const array lazy = af::exp(x / af::sum(x, 2));
  array y(x.dims());
  y.eval();
  const size_t before = kiln::statistics().bytes_in_use;
  for (int layer = 0; layer < 9; ++layer)
    y(af::span, af::span, 8 - layer) = lazy(af::span, af::span, layer);
  EXPECT_LT(kiln::statistics().bytes_in_use - before, x.bytes() / 4);
  const naive::Array plain = naive::to_host(x);
  const naive::Array totals = naive::reduce(
      plain, 2, [](const naive::Line& line) { return std::reduce(line.begin(), line.end()); });
  EXPECT_TRUE(naive::matches(
      y,
      naive::generate(x.dims(),
                      [&](const naive::At& at) {
                        return std::exp(plain[{at[0], at[1], 8 - at[2], 0}] / totals[at]);
                      }),
      1e-6));
}

}  // namespace
