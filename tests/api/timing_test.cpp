// Programs time a call that ArrayFire runs at once by dropping or overwriting its results.
#include "support/naive.h"

namespace {

using af::array;
using naive::launches;

class UnusedResults : public testing::Test {
 protected:
  const array x = naive::counting(64, 48);
  const array filter = naive::counting(3, 3);
  const array colours = af::moddims(naive::counting(48), 4, 4, 3);
};

TEST_F(UnusedResults, AreComputedWhenTheyAreDropped) {
  const std::function<array()> calls[] = {[&] { return af::convolve2(x, filter); },
                                          [&] { return af::convolve2(x, filter) * 2 + x; },
                                          [&] { return af::sum(x, 0); },
                                          [&] { return af::randu(100); },
                                          [&] { return x.T(); },
                                          [&] { return x.copy(); },
                                          [&] { return af::diff1(x, 1); },
                                          [&] { return af::rgb2gray(colours); }};
  for (const auto& call : calls) {
    EXPECT_EQ(launches([&] { call(); }), 1) << &call - calls;
    array kept;
    const auto overwrite = [&] {
      for (int turn = 0; turn < 3; ++turn) kept = call();
      af::sync();
    };
    EXPECT_EQ(launches(overwrite), 3) << &call - calls;
  }
}

TEST_F(UnusedResults, OfElementwiseMathsAreNot) {
  EXPECT_EQ(launches([&] { af::sin(x) * 2 + af::constant(1, 64); }), 0);
  const array total = af::sum(x, 0);
  EXPECT_EQ(launches([&] { total + 1; }), 0);
}

TEST_F(UnusedResults, ThatFeedOtherWorkStillFuse) {
  const auto run = [&] {
    array y = af::convolve2(x, filter);
    y = y - x;
    y = af::max(y, 0);
    y.eval();
  };
  EXPECT_EQ(launches(run), 1);
}

TEST_F(UnusedResults, ThatAProductReadsInAnotherFormAreUsed) {
  const array transposed = x.T();
  const auto run = [&] {
    af::eval(af::matmul(x, transposed));
    af::sync();
  };
  EXPECT_LE(launches(run), launches([&] { af::eval(af::matmulNT(x, x)); }));
}

TEST_F(UnusedResults, OfOneCallRunOnlyIfNoneIsUsed) {
  for (const int used : {-1, 0, 1}) {
    const auto run = [&] {
      array sum;
      {
        std::array<array, 2> slopes;
        af::grad(slopes[0], slopes[1], x);
        if (used >= 0) sum = slopes[used] + 1;
      }
      sum.eval();
    };
    EXPECT_EQ(launches(run), 1) << used;
  }
}

}  // namespace
