// Long arrays whose every answer is known.
#include <kiln/kernel.h>

#include <algorithm>
#include <cstring>

#include "support/naive.h"
#include "support/system.h"

namespace {

using af::array;
using af::seq;
using naive::holds;

// The algorithms on a permutation of 2^28 elements on a GPU, and of fewer elsewhere.
class Large : public testing::Test {
 protected:
  const unsigned count = af::getActiveBackend() == AF_BACKEND_CPU ? 1U << 19 : 1U << 28;
  const array positions = af::range(af::dim4(count), 0, u32);
  const array shuffled = (positions * step) & (count - 1);

  static constexpr unsigned step = 2'654'435'761;

  template <class Wanted>
  static testing::AssertionResult is(const array& got, size_t length, const Wanted& wanted) {
    std::vector<unsigned> values(got.elements());
    got.as(u32).host(values.data());
    if (values.size() != length) return testing::AssertionFailure() << values.size() << " elements";
    for (unsigned at = 0; at < length; ++at) {
      if (values[at] != wanted(at))
        return testing::AssertionFailure() << values[at] << " at " << at;
    }
    return testing::AssertionSuccess();
  }
};

TEST_F(Large, Sorts) {
  EXPECT_TRUE(is(af::sort(shuffled), count, [](unsigned at) { return at; }));
  array keys;
  array origins;
  af::sort(keys, origins, (positions & 255U).as(f64));
  const unsigned equals = count / 256;
  EXPECT_TRUE(is(origins, count, [&](unsigned at) { return at % equals * 256 + at / equals; }));
  const array columns = af::moddims(shuffled & 15U, 16, count / 16);
  EXPECT_TRUE(is(af::sort(columns), count, [](unsigned at) { return at % 16; }));
}

TEST_F(Large, Selects) {
  EXPECT_EQ(af::median<double>(shuffled), (count - 1) / 2.0);
  array best;
  array origins;
  af::topk(best, origins, shuffled, 1000);
  EXPECT_TRUE(is(best, 1000, [&](unsigned at) { return count - 1 - at; }));
  EXPECT_TRUE(is(af::setUnique(shuffled / 4U), count / 4, [](unsigned at) { return at; }));
  EXPECT_TRUE(
      is(af::where(positions % 4U == 1U), count / 4, [](unsigned at) { return 4 * at + 1; }));
}

TEST_F(Large, Scans) {
  EXPECT_TRUE(is(af::accum(positions), count,
                 [](uint64_t at) { return static_cast<unsigned>(at * (at + 1) / 2); }));
  constexpr unsigned run = 100'003;
  const array ones = af::constant(1, count);
  EXPECT_TRUE(
      is(af::scanByKey(positions / run, ones), count, [](unsigned at) { return at % run + 1; }));
  array keys;
  array totals;
  af::sumByKey(keys, totals, positions / run, ones);
  EXPECT_TRUE(
      is(totals, count / run + 1, [&](unsigned at) { return std::min(run, count - at * run); }));
}

TEST_F(Large, FloatTotalsKeepTheirDigits) {
  const array x = af::eval(shuffled.as(f32) / count + 1000);
  EXPECT_NEAR(af::sum<double>(x) / count, 1000.5, 1e-3);
  EXPECT_NEAR(af::accum(x)(af::end).scalar<float>() / static_cast<double>(count), 1000.5, 1e-3);
  EXPECT_NEAR(af::var<double>(x, AF_VARIANCE_POPULATION), 1.0 / 12, 1e-6);
}

// Arrays of a little over 2^31 and 2^32 elements, if KILN_TEST_HUGE is set. The small size tells a
// fault of the size from any other.
class Huge : public testing::TestWithParam<int> {
 protected:
  // A prime, so an element differs from those 2^31 and 2^32 before it.
  static constexpr dim_t period = 251;
  static constexpr dim_t rows = 256 * period;
  const dim_t columns = (dim_t{1} << GetParam()) / rows + 2;
  const dim_t count = rows * columns;
  const bool fits_u32 = count <= UINT32_MAX;

  void TearDown() override { af::deviceGC(); }

  // A GPU says when it is full, but a host would swap.
  void using_bytes_each(dim_t bytes, const std::function<void()>& test) const {
    if (std::getenv("KILN_TEST_HUGE") == nullptr) GTEST_SKIP() << "It needs KILN_TEST_HUGE=1";
    if (af::getActiveBackend() == AF_BACKEND_CPU &&
        static_cast<size_t>(bytes * count) > host::memory_bytes() / 5 * 2)
      GTEST_SKIP() << "It needs " << (bytes * count >> 30) << " GiB";
    try {
      test();
    } catch (const af::exception& error) {
      if (error.err() != AF_ERR_NO_MEM) throw;
      GTEST_SKIP() << error.what();
    }
  }

  // Each element is its position modulo the period.
  array lazy_cycles() const {
    return af::flat(af::tile(af::eval((af::range(rows) % period).as(u8)), 1, columns));
  }
  array cycles() const { return af::eval(lazy_cycles()); }
  array positions(af::dtype type) const { return af::range(af::dim4(count), 0, type); }
  static seq between(dim_t first, dim_t last, dim_t step = 1) {
    return {static_cast<double>(first), static_cast<double>(last), static_cast<double>(step)};
  }
  static bool is_refused(const std::function<void()>& call) {
    return naive::refuses(call, AF_ERR_SIZE, {"more than u32 holds"});
  }

  // It evaluates the whole array, and looks at its ends, around each 2^30, and at random places.
  static testing::AssertionResult is(const array& got, dim_t length,
                                     const std::function<dim_t(dim_t)>& wanted) {
    if (got.elements() != length) return testing::AssertionFailure() << "dims " << got.dims();
    got.eval();
    const dim_t window = std::min<dim_t>(length, 10'000);
    std::vector<dim_t> starts = {0, length - window};
    for (dim_t edge = 1 << 30; edge < length; edge += 1 << 30) starts.push_back(edge - window / 2);
    for (std::mt19937_64 random(1); starts.size() < 50;) starts.push_back(random() % length);
    for (dim_t start : starts) {
      start = std::min(start, length - window);
      const auto expected = [&](const naive::At& at) { return wanted(start + at[0]); };
      const array part = af::flat(got)(between(start, start + window - 1));
      if (auto result = holds(part, naive::generate(window, expected).values); !result)
        return result << ", counting from " << start;
    }
    return testing::AssertionSuccess();
  }
};

INSTANTIATE_TEST_SUITE_P(, Huge, testing::Values(20, 31, 32), testing::PrintToStringParamName());

TEST_P(Huge, ElementwiseMathsAndGenerators) {
  using_bytes_each(2, [&] {
    const array x = cycles();
    EXPECT_TRUE(is(x * x + (positions(s64) >> 25).as(u8), count,
                   [](dim_t at) { return (at % period * (at % period) + (at >> 25)) % 256; }));
    EXPECT_TRUE(is(af::identity(rows, columns, u8), count,
                   [](dim_t at) { return at % rows == at / rows; }));
  });
}

TEST_P(Huge, Views) {
  using_bytes_each(2, [&] {
    const array x = cycles();
    EXPECT_TRUE(is(af::shift(af::flip(x, 0), 1000), count,
                   [&](dim_t at) { return (count - 1 - at + 1000) % period; }));
    EXPECT_TRUE(is(x(between(1, count - 1, 1024)).copy(), ceil(count / 1024.0),
                   [](dim_t at) { return (1 + 1024 * at) % period; }));
    const dim_t cut = count - 3000;
    EXPECT_TRUE(is(af::join(0, x(between(7, cut + 6)), x(seq(3000))), count,
                   [&](dim_t at) { return (at < cut ? at + 7 : at - cut) % period; }));
  });
}

TEST_P(Huge, Transposition) {
  using_bytes_each(2, [&] {
    EXPECT_TRUE(is(af::moddims(cycles(), columns, rows).T(), count,
                   [&](dim_t at) { return (at % rows * columns + at / rows) % period; }));
  });
}

TEST_P(Huge, IndexingAndAssignment) {
  using_bytes_each(2, [&] {
    array x = cycles();
    const dim_t last = count - 1;
    for (const af::dtype type : {s64, u64, f64})
      EXPECT_TRUE(holds(x(array{last, last - 9, count + 1, 5LL}.as(type)), {250, 241, 249, 5}));
    const auto far = static_cast<unsigned>(std::min<dim_t>(last, UINT32_MAX));
    EXPECT_EQ(x(array{far}).scalar<unsigned char>(), far % period);
    EXPECT_TRUE(is(af::lookup(x, last - positions(s64)), count,
                   [&](dim_t at) { return (last - at) % period; }));
    x(array{last - 1, 3LL}) = 252;
    x(between(last - 6, last - 4, 2)) = x(seq(2));
    x(af::end) = 253;
    x = af::moddims(x, rows, columns);
    x(array{rows - 3}, array{static_cast<int>(columns - 1)}) = 254;
    EXPECT_TRUE(is(x, count, [&](dim_t at) {
      constexpr std::array<dim_t, 7> tail = {253, 252, 254, 247, 1, 245, 0};
      return at == 3 ? 252 : last - at < 7 ? tail[last - at] : at % period;
    }));
  });
}

TEST_P(Huge, Reductions) {
  using_bytes_each(1, [&] {
    array x = cycles();
    x(af::end) = 255;
    EXPECT_EQ(af::sum<long long>(x), count * 125 + 5);
    EXPECT_EQ(af::max<int>(x), 255);
    EXPECT_NEAR(af::mean<double>(x), 125, 1e-3);
    const array matrix = af::moddims(x, rows, columns);
    EXPECT_TRUE(is(af::sum(matrix, 0), columns,
                   [&](dim_t at) { return rows * 125 + (at == columns - 1 ? 5 : 0); }));
    EXPECT_TRUE(
        is(af::max(matrix, 1), rows, [](dim_t at) { return at == rows - 1 ? 255 : at % period; }));
  });
}

TEST_P(Huge, PositionsAndCountsFitTheirTypeOrAreRefused) {
  using_bytes_each(2, [&] {
    array x = cycles();
    x(af::end) = 255;
    array best;
    array position;
    EXPECT_EQ(af::count<long long>(x + 1), count);
    if (!fits_u32) {
      EXPECT_TRUE(is_refused([&] { af::count(x); }));
      EXPECT_TRUE(is_refused([&] { af::where(x); }));
      EXPECT_TRUE(is_refused([&] { af::histogram(x, 256, 0, 256); }));
      EXPECT_TRUE(is_refused([&] { af::max(best, position, x); }));
      EXPECT_TRUE(is_refused([&] { af::topk(best, position, x, 1); }));
      EXPECT_TRUE(is_refused([&] { af::sort(best, position, x); }));
      return;
    }
    af::max(best, position, x);
    EXPECT_EQ(position.scalar<unsigned>(), count - 1);
    af::topk(best, position, x, 2);
    EXPECT_TRUE(holds(position, {static_cast<double>(count - 1), 250}));
    EXPECT_TRUE(is(af::histogram(x, 256, 0, 256), 256, [&](dim_t bin) {
      return bin < period ? count / period - (bin == 250 ? 1 : 0) : bin == 255 ? 1 : 0;
    }));
  });
}

TEST_P(Huge, Scans) {
  using_bytes_each(4, [&] {
    EXPECT_TRUE(is(af::accum(positions(u32)), count,
                   [](uint64_t at) { return static_cast<unsigned>(at * (at + 1) / 2); }));
  });
}

TEST_P(Huge, Where) {
  if (!fits_u32) GTEST_SKIP() << "Its positions are u32";
  using_bytes_each(4, [&] {
    EXPECT_TRUE(is(af::where((positions(u32) & 255U) == 255U), count / 256,
                   [](dim_t at) { return 256 * at + 255; }));
  });
}

TEST_P(Huge, Keys) {
  using_bytes_each(12, [&] {
    array keys;
    array totals;
    af::sumByKey(keys, totals, positions(s64) / rows, lazy_cycles());
    EXPECT_TRUE(is(keys, columns, [](dim_t at) { return at; }));
    EXPECT_TRUE(is(totals, columns, [](dim_t) { return rows * 125; }));
  });
}

TEST_P(Huge, Sort) {
  using_bytes_each(13, [&] {
    EXPECT_TRUE(
        is(af::sort(lazy_cycles()), count, [&](dim_t at) { return at / (count / period); }));
  });
}

TEST_P(Huge, SortWithOrigins) {
  if (!fits_u32) GTEST_SKIP() << "Its positions are u32";
  using_bytes_each(25, [&] {
    array values;
    array origins;
    af::sort(values, origins, lazy_cycles());
    const dim_t equals = count / period;
    EXPECT_TRUE(is(origins, count, [&](dim_t at) { return at % equals * period + at / equals; }));
  });
}

TEST_P(Huge, Median) {
  using_bytes_each(6, [&] { EXPECT_EQ(af::median<double>(lazy_cycles()), 125); });
}

TEST_P(Huge, CopiesToAndFromTheHost) {
  using_bytes_each(2, [&] {
    std::vector<unsigned char> bytes(count);
    cycles().host(bytes.data());
    for (dim_t at = 0; at < period; ++at) ASSERT_EQ(bytes[at], at);
    EXPECT_EQ(std::memcmp(bytes.data(), &bytes[period], count - period), 0);
    bytes.back() = 7;
    EXPECT_TRUE(is(array(count, bytes.data()), count,
                   [&](dim_t at) { return at == count - 1 ? 7 : at % period; }));
  });
}

TEST_P(Huge, RandomNumbersFollowOneStream) {
  using_bytes_each(1, [&] {
    af::randomEngine engine(AF_RANDOM_ENGINE_PHILOX, 1);
    const array whole = af::eval(af::randu(count, u8, engine));
    // A draw that is never evaluated only moves the counter on.
    const dim_t skipped = count / 4096 * 4096 - 8192;
    engine.setSeed(1);
    af::randu(skipped, u8, engine);
    const std::vector<double> next = naive::to_host(af::randu(8192, u8, engine)).values;
    EXPECT_TRUE(holds(whole(between(skipped, skipped + 8191)), next));
    const dim_t wrapped = skipped % (dim_t{1} << GetParam());
    EXPECT_FALSE(holds(whole(between(wrapped, wrapped + 8191)), next));
  });
}

TEST_P(Huge, UsersKernels) {
  using_bytes_each(1, [&] {
    array x = cycles();
    const kiln::Kernel twice("twice", [](kiln::Out<unsigned char> bytes, kiln::Long last) {
      return bytes[last - kiln::global_id()] += 3;
    });
    twice(2, x, count - 1);
    EXPECT_TRUE(holds(x(between(count - 3, count - 1)), {248, 252, 253}));
    const kiln::Kernel length("length", [](kiln::In<unsigned char> in) { return in.elements(); });
    EXPECT_TRUE(count <= INT32_MAX ||
                naive::refuses([&] { length(1, x); }, AF_ERR_SIZE, {"32 bits"}));
  });
}

TEST_P(Huge, MatrixProduct) {
  using_bytes_each(4, [&] {
    const array matrix = af::moddims(lazy_cycles(), rows, columns).as(f32);
    EXPECT_TRUE(is(af::matmul(matrix, af::constant(1, columns)), rows,
                   [&](dim_t at) { return at % period * columns; }));
  });
}

TEST_P(Huge, Ffts) {
  using_bytes_each(24, [&] {
    // Of an impulse as high as the line's number modulo the period.
    const dim_t lines = count / 16;
    const array heights = af::range(af::dim4(1, lines), 1, s32) % period;
    const array spectra = af::fft((af::identity(16, 1) * heights).as(c32));
    EXPECT_TRUE(is(af::real(spectra).as(u8), count, [](dim_t at) { return at / 16 % period; }));
  });
}

// Each row would take a group of its own, and groups are counted in 31 bits.
TEST_P(Huge, TooManyLongRowsAreRefused) {
  if (count <= INT32_MAX) GTEST_SKIP() << "They are few enough";
  using_bytes_each(1, [&] {
    EXPECT_TRUE(naive::refuses([&] { af::anyTrue(af::randu(8192, count, b8), 0).eval(); },
                               AF_ERR_SIZE, {"groups"}));
  });
}

}  // namespace
