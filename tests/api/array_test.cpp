// The C++ classes, as programs use them.
#include <af/internal.h>

#include <cmath>
#include <memory>
#include <thread>

#include "support/naive.h"

namespace {

using af::array;
using af::seq;
using af::span;
using naive::counting;
using naive::holds;
using naive::matches;
using naive::refuses;

static_assert(sizeof(array) == sizeof(void*) && sizeof(array::array_proxy) == sizeof(void*));
static_assert(sizeof(af_index_t) == 32 && sizeof(af::dim4) == 32 && sizeof(af_half) == 2);

std::string printed(const array& x, int precision = 4) {
  const std::unique_ptr<const char, void (*)(const void*)> text(af::toString("x", x, precision),
                                                                af::freeHost);
  return text.get();
}

TEST(Array, KnowsItsShape) {
  EXPECT_EQ(array().dims(), af::dim4(0));
  EXPECT_EQ(array().numdims(), 0);
  EXPECT_EQ(array(1, 5).numdims(), 2);
  EXPECT_TRUE(array(1, 5).isrow());
  EXPECT_FALSE(array(1).isvector());
  EXPECT_EQ(array(3, 4, c64).bytes(), 192);
}

TEST(Array, WriteReplacesTheFirstElementsOfThisArrayOnly) {
  array a = counting(4);
  const array before = a;
  const float values[] = {8, 9};
  a.write(values, sizeof(values));
  EXPECT_TRUE(holds(a, {8, 9, 2, 3}));
  EXPECT_TRUE(holds(before, {0, 1, 2, 3}));
}

TEST(Array, SlicesShareMemory) {
  const array a = counting(10, 10);
  const array view = a(seq(2, 5), seq(1, 7, 2));
  EXPECT_EQ(af::getOffset(view), 12);
  EXPECT_EQ(af::getStrides(view)[1], 20);
  EXPECT_FALSE(af::isOwner(view));
  EXPECT_FALSE(af::isLinear(view));
  EXPECT_TRUE(af::isOwner(a));
}

TEST(Array, NoViewIsAnOwner) {
  for (const array& whole : {counting(4, 3), af::range(af::dim4(4, 3)) + 1}) {
    array all = whole(span);
    for (const array& view : {all, array(whole(span, span)), array(whole.col(1))})
      EXPECT_FALSE(af::isOwner(view));
    EXPECT_TRUE(af::isOwner(array(whole)));
    EXPECT_TRUE(af::isOwner(all.copy()));
    EXPECT_TRUE(af::isOwner(whole(array{0, 2})));
    all(0) = 5;
    EXPECT_TRUE(af::isOwner(all));
  }
}

TEST(Array, AListIsCutToItsDims) {
  const array cut(af::dim4(1, 2), {4, 5, 6});
  EXPECT_EQ(cut.dims(), af::dim4(1, 2));
  EXPECT_TRUE(holds(cut, {4, 5}));
  EXPECT_TRUE(refuses([] { array(af::dim4(2, 2), {4, 5, 6}); }, AF_ERR_SIZE));
}

TEST(Array, ADim4CountsUpToItsLastLongDim) {
  for (const af::dim4& none : {af::dim4(), af::dim4(3, 0, 1)}) {
    EXPECT_TRUE(matches(af::moddims(counting(2, 3), none), naive::to_host(counting(2, 3))));
    EXPECT_EQ(array(counting(2, 3), none).dims(), af::dim4(2, 3));
    for (const array& made :
         {af::constant(1.5, none), af::constant(1LL, none), af::constant(af::cfloat(1), none),
          af::constant(af::half(), none), af::range(none), af::iota(none), af::identity(none)})
      EXPECT_EQ(made.dims(), af::dim4(0));
  }
  const float values[] = {0, 1, 2, 3, 4};
  const array apart = af::createStridedArray(values, 0, {2, 2}, {1, 3, 0, 0}, f32, afHost);
  EXPECT_EQ(af::getStrides(apart), af::dim4(1, 3, 6, 6));
  EXPECT_TRUE(holds(apart, {0, 1, 3, 4}));
}

TEST(Array, PendingResultsCountAsOwners) {
  const auto owners = [](const array& x) {
    int count = -1;
    af_get_data_ref_count(&count, x.get());
    return count;
  };
  const array a = counting(3);
  const array c = a + counting(3);
  EXPECT_EQ(owners(a), 2);
  EXPECT_EQ(owners(c), 0);
  c.eval();
  EXPECT_EQ(owners(a), 1);
  EXPECT_EQ(owners(c), 1);
}

TEST(Array, JoinKeepsSignsAndTakesManyParts) {
  const array x = array{1, 2} + 1;
  EXPECT_TRUE(std::signbit(af::join(0, array{-0.F}, array{1.F}).scalar<float>()));
  const std::vector<af_array> many(6, x.get());
  af_array joined = nullptr;
  ASSERT_EQ(af_join_many(&joined, 1, 6, many.data()), AF_SUCCESS);
  EXPECT_TRUE(matches(af::sum(array(joined), 1), {2, {12, 18}}));
}

TEST(Array, MatrixParts) {
  EXPECT_TRUE(holds(af::identity(2, 3), {1, 0, 0, 1, 0, 0}));
  EXPECT_TRUE(holds(af::diag(counting(3, 3), 1), {3, 7}));
  EXPECT_TRUE(holds(af::diag(array{5, 6}, -1, false), {0, 5, 0, 0, 0, 6, 0, 0, 0}));
  EXPECT_TRUE(holds(af::lower(counting(2, 2) + 5, true), {1, 6, 0, 1}));
}

TEST(Index, OneIndexFlattensUnlessTheArrayIsAVector) {
  EXPECT_TRUE(matches(counting(2, 3)(seq(1, 3)), {3, {1, 2, 3}}));
  EXPECT_TRUE(matches(counting(1, 5)(seq(af::end - 1, af::end)), {{1, 2}, {3, 4}}));
  EXPECT_TRUE(holds(counting(5)(seq(0, 2, 0.5)), {0, 0, 1, 1, 2}));
}

TEST(Index, MasksPickAndAssign) {
  array a = counting(2, 3);
  a(a > 3) = 0;
  a(a > 100) = 1;
  a(a == 1) += 6;
  EXPECT_TRUE(holds(a, {0, 7, 2, 3, 0, 0}));
  EXPECT_TRUE(holds(af::where(counting(50000) % 20000 == 7), {7, 20007, 40007}));
}

TEST(Index, APartOfAPartWritesThrough) {
  array a = counting(3, 3);
  a.cols(1, 2).row(0) = -1;
  EXPECT_TRUE(holds(a.row(0), {0, -1, -1}));
}

TEST(Gfor, RunsEveryTurnAtOnce) {
  const array a = counting(3, 4);
  array b = af::constant(0, 3, 4);
  array totals = af::constant(0, 4);
  array filled = af::constant(0, 2, 4);
  gfor(seq i, 4) {
    b(span, i) = a(span, i) * i + array{1, 2, 3};
    totals(i) = af::sum(a(span, i));
    filled(0, i) = 7;
    filled(1, i) += i;
  }
  EXPECT_FALSE(af::gforGet());
  EXPECT_TRUE(holds(b, {1, 2, 3, 4, 6, 8, 13, 16, 19, 28, 32, 36}));
  EXPECT_TRUE(holds(totals, {3, 12, 21, 30}));
  EXPECT_TRUE(holds(filled, {7, 0, 7, 1, 7, 2, 7, 3}));
}

// Leaves a loop early in each way, and each time the next one must run.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define EXPECT_EARLY_EXITS_END(loop)                                     \
  for (const int way : {0, 1, 2}) {                                      \
    array a = af::constant(0, 3, 4);                                     \
    const auto leave = [&] {                                             \
      loop(seq i, 4) {                                                   \
        a(span, i + 0.0) = af::constant(1, way == 0 ? 5 : 3);            \
        if (way == 1) break;                                             \
        return;                                                          \
      }                                                                  \
    };                                                                   \
    EXPECT_EQ(static_cast<bool>(refuses(leave, AF_ERR_SIZE)), way == 0); \
    EXPECT_FALSE(af::gforGet()) << way;                                  \
    loop(seq i, 4) a(span, i) = 2;                                       \
    EXPECT_EQ(af::sum<float>(a), 24) << way;                             \
  }
// What programs that were compiled with ArrayFire's headers have in them.
#define TOGGLING_GFOR(var, count) for (var = seq(seq(count), true); af::gforToggle();)
// NOLINTEND(bugprone-macro-parentheses)

TEST(Gfor, EndsHoweverItIsLeft) {
  EXPECT_EARLY_EXITS_END(gfor)
  EXPECT_EARLY_EXITS_END(TOGGLING_GFOR)
  seq outliving;
  gfor(outliving, 4) break;
  EXPECT_FALSE(af::gforGet());
}

TEST(Gfor, RunsOnceWhateverTheFlagWasAndDoesNotNest) {
  int runs = 0;
  af::gforSet(true);
  gfor(const seq i, 4) {
    ++runs;
    continue;
  }
  EXPECT_TRUE(af::gforGet());
  af::gforSet(false);
  const auto inner = [&] { gfor(const seq j, 2) runs += 1; };
  gfor(const seq i, 4) {
    EXPECT_TRUE(refuses(inner, AF_ERR_ARG, {"inside another gfor"}));
    EXPECT_TRUE(af::gforGet());
  }
  inner();
  EXPECT_EQ(runs, 2);
}

TEST(Seq, AsAnArrayItRoundsNoPosition) {
  constexpr double far = 1 << 24;
  const array positions = af::range(af::dim4(far + 9), 0, s32);
  const array upwards = seq(far - 1, far + 3, 2);
  EXPECT_TRUE(holds(positions(upwards), {far - 1, far + 1, far + 3}));
  EXPECT_TRUE(holds(af::lookup(positions, seq(far + 1, 0, -far)), {far + 1, 1}));
  EXPECT_TRUE(holds(seq(-far + 1, far, far + 1), {-far + 1, 2}));
  EXPECT_TRUE(holds(array(seq(0x1p40, 0x1p40 + 1)).as(s64), {0x1p40, 0x1p40 + 1}));
  EXPECT_EQ(array(seq(far + 2))(af::end).as(s32).scalar<int>(), far + 1);
  gfor(const seq i, far + 1, far + 3) {
    EXPECT_TRUE(holds(array(i + 2.0) - positions(i), {2, 2, 2}));
  }
  for (const seq& exact : {seq(far + 1), seq(0, 1e9, 1e8), seq(0.5, 1e9, 1e8), seq(1e30, 1e30)})
    EXPECT_EQ(array(exact).type(), f32) << exact.s.end;
}

TEST(Gfor, SwapsBackWhenTheLastDimIsAsLongAsTheLoop) {
  const array a = af::moddims(counting(18), 2, 3, 1, 3);
  array b(a.dims());
  gfor(seq i, 3) b(span, i, span, span) = a(span, i, span, span);
  EXPECT_TRUE(af::allTrue<bool>(b == a));
}

TEST(Gfor, BatchesMatrixProducts) {
  const array a = af::moddims(counting(12), 2, 2, 3);
  array c(2, 2, 3);
  gfor(seq k, 3) c(span, span, k) = af::matmul(a(span, span, k), af::identity(2, 2) * 2);
  EXPECT_TRUE(af::allTrue<bool>(c == a * 2));
}

TEST(Print, RowsAreLines) {
  EXPECT_EQ(printed(counting(2, 2) / 4, 2),
            "x\n[2 2 1 1]\n    0.00     0.50 \n    0.25     0.75 \n\n");
  EXPECT_EQ(printed(array{-3LL}), "x\n[1 1 1 1]\n        -3 \n");
  EXPECT_EQ(printed(array()), "x\n[0 1 1 1]\n<empty>\n");
}

TEST(Device, EachThreadStartsFromTheDefaults) {
  af::gforSet(true);
  af::setSeed(9);
  std::jthread([] {
    EXPECT_FALSE(af::gforGet());
    EXPECT_EQ(af::getSeed(), 0);
  }).join();
  af::gforSet(false);
}

TEST(Device, FreedBuffersAreReused) {
  const auto held_buffers = [] {
    size_t buffers = 0;
    af::deviceMemInfo(nullptr, &buffers, nullptr, nullptr);
    return buffers;
  };
  af::deviceGC();
  const size_t before = held_buffers();
  for (int turn = 0; turn < 5; ++turn) af::randu(1000).eval();
  EXPECT_EQ(held_buffers(), before + 1);
  af::deviceGC();
  EXPECT_EQ(held_buffers(), before);
}

TEST(Timer, RunsForwards) {
  const af::timer start = af::timer::start();
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  EXPECT_GE(af::timer::stop(start), 0.002);
  EXPECT_GT(af::timeit([] { af::randu(10).eval(); }), 0);
}

}  // namespace
