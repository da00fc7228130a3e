// Every function that takes positions from an array or a sequence, given the worst ones. Sources
// are views into the middle of larger arrays, so that a near miss shows even without a sanitizer.
#include <kiln/kernel.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include "support/naive.h"

namespace {

using af::array;
using af::seq;
using naive::At;
using naive::holds;
using naive::refuses;

constexpr int length = 7;
constexpr double outside = -1000;
const std::vector<double> far = {NAN,    INFINITY, -INFINITY,  1e300,   -1e300,  1e30,
                                 -1e30,  0x1p31,   0x1p32 + 2, -0x1p31, -0x1p32, 0x1p63,
                                 0x1p64, -0x1p63,  30000,      -30000};

// From 1 to rows * columns.
array guarded(dim_t rows, dim_t columns = 1, af::dtype type = f32) {
  const array whole =
      naive::to_device(naive::generate({rows * columns + 64},
                                       [&](const At& at) {
                                         const dim_t own = at[0] - 31;
                                         return own >= 1 && own <= rows * columns ? own : outside;
                                       }),
                       type);
  return af::moddims(whole(seq(32, 31.0 + rows * columns)), rows, columns);
}

// The far numbers and some near ones, as nearly as the type holds them.
array strays(af::dtype type) {
  std::vector<double> all = far;
  all.insert(all.end(), {0, 3, 6.9, 7, 8, 15, -0.5, -1, -7, -8});
  return naive::to_device({std::ssize(all), all}, type);
}

// Where each index leads, by the rule in docs/reference/arithmetic.md.
std::vector<double> landings(const array& indices) {
  std::vector<long long> whole(indices.elements());
  if (indices.type() == s64 || indices.type() == u64) {
    indices.host(whole.data());
  } else {
    const double limit = indices.type() == f64 || indices.type() == u32 ? 0x1p63 : 0x1p31;
    std::ranges::transform(naive::to_host(indices).values, whole.begin(), [&](double x) {
      if (x >= limit) return limit == 0x1p63 ? LLONG_MAX : INT_MAX;
      return std::isnan(x) ? 0 : static_cast<long long>(std::max(x, -limit));
    });
  }
  std::vector<double> places;
  for (const long long i : whole)
    places.push_back(i < 0 ? (-1 - i) % length : i < length ? i : length - 1 - i % length);
  return places;
}

TEST(StrayIndices, AreMirroredWhenReading) {
  for (const af::dtype type : naive::real_types) {
    SCOPED_TRACE(type);
    const array indices = strays(type);
    const std::vector<double> places = landings(indices);
    EXPECT_TRUE(holds(guarded(length)(indices) - 1, places));
    EXPECT_TRUE(holds(af::lookup(guarded(1, length), indices, 1) - 1, places));
    const dim_t count = indices.elements();
    EXPECT_TRUE(naive::matches(guarded(length, length)(indices, indices),
                               naive::generate({count, count}, [&](const At& at) {
                                 return 1 + places[at[0]] + length * places[at[1]];
                               })));
  }
}

// A GPU raises the error at the next wait.
testing::AssertionResult fails_by_sync(const std::function<void()>& call,
                                       const std::vector<std::string>& words) {
  return refuses([&] { call(), af::sync(); }, AF_ERR_ARG, words);
}

std::vector<double> counted(dim_t count) {
  std::vector<double> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 1);
  return numbers;
}

TEST(StrayIndices, FailAnAssignmentAndChangeNothing) {
  for (const af::dtype type : naive::real_types) {
    const array indices = strays(type);
    const std::vector<double> positions = naive::to_host(indices).values;
    for (int at = 0; at < indices.elements(); ++at) {
      SCOPED_TRACE(testing::Message() << "index " << positions[at] << " of type " << type);
      const array index = indices(at);
      array line = guarded(length);
      array matrix = guarded(3, length);
      std::vector<double> of_line = counted(length);
      std::vector<double> of_matrix = counted(dim_t{3} * length);
      if (positions[at] > -1 && positions[at] < length) {
        line(index) = 0;
        matrix(1, index) = 0;
        const auto place = static_cast<size_t>(positions[at]);
        of_line[place] = of_matrix[1 + 3 * place] = 0;
      } else {
        EXPECT_TRUE(fails_by_sync([&] { line(index) = 0; }, {"dim 0", "has 7 elements"}));
        EXPECT_TRUE(fails_by_sync([&] { matrix(1, index) = 0; }, {"dim 1", "has 7 elements"}));
      }
      EXPECT_TRUE(holds(line, of_line));
      EXPECT_TRUE(holds(matrix, of_matrix));
    }
  }
}

TEST(StrayIndices, InAnAssignmentAreNamedOnceAtAnyWait) {
  array matrix = guarded(3, length);
  const array rows = {2, 0};
  const std::function<void()> waits[] = {[] { af::sync(); }, [&] { rows.scalar<int>(); },
                                         [&] { naive::to_host(rows); },
                                         [] {
                                           af::event event;
                                           event.mark();
                                           event.block();
                                         }};
  for (const auto& wait : waits) {
    const auto assign = [&] {
      matrix(rows, array{-4.5F, -4.5F}) += 1;
      // More than the log has room for.
      for (int turn = 0; turn < (&wait == waits ? 1100 : 1); ++turn) matrix(rows, rows) += 0;
      wait();
    };
    EXPECT_TRUE(refuses(assign, AF_ERR_ARG, {"dim 1 holds -4.5"}));
    EXPECT_TRUE(holds(matrix, counted(dim_t{3} * length)));
  }
}

TEST(StrayIndices, CostACorrectAssignmentNoLaunchOnAGpu) {
  array matrix = naive::counting(40, 30);
  const array places = {5, 1, 17};
  const bool is_deferred =
      af::getActiveBackend() != AF_BACKEND_CPU || std::getenv("KILN_CPU_SCHEDULES") != nullptr;
  EXPECT_LE(naive::launches([&] { matrix(places, af::span) = -1; }), is_deferred ? 1 : 2);
  EXPECT_EQ(af::count<int>(matrix == -1), 90);
}

// KILN_CHECK is read once, so this runs in a process of its own.
TEST(CheckedIndices, AreRefusedByValue) {
  if (std::getenv("KILN_CHECK") == nullptr) GTEST_SKIP() << "It needs KILN_CHECK=1";
  array x = guarded(length);
  for (const auto& bad : {std::pair(array{0.F, NAN}, "holds nan"),
                          {array{0.0, -1.0}, "holds -1,"},
                          {array{0, 7}, "holds 7,"},
                          {array{0.F, INFINITY}, "holds inf"},
                          {array{0ULL, ULLONG_MAX}, "holds 18446744073709551615"}}) {
    EXPECT_TRUE(refuses([&] { af::lookup(x, bad.first); }, AF_ERR_ARG, {bad.second}));
    EXPECT_TRUE(refuses([&] { x(bad.first) = 0; }, AF_ERR_ARG, {bad.second}));
  }
  EXPECT_TRUE(holds(x(array{-0.5F, 6.9F}), {1, 7}));
}

TEST(StrayIndices, InASequenceAreRefused) {
  array x = guarded(length);
  const array one = af::constant(0, 1);
  const auto expect_refused = [&](const af_seq& positions) {
    af_array out = nullptr;
    for (const af_err code : {af_index(&out, x.get(), 1, &positions),
                              af_assign_seq(&out, x.get(), 1, &positions, one.get())}) {
      EXPECT_TRUE(code == AF_ERR_ARG || code == AF_ERR_SIZE || code == AF_ERR_NO_MEM)
          << positions.begin << " to " << positions.end << " by " << positions.step;
    }
    EXPECT_THROW(x(positions) = 0, af::exception);
  };
  for (const double stray : far) {
    for (const af_seq& positions : {af_seq{stray, 3, 1},
                                    {stray, 3, -1},
                                    {3, stray, 1},
                                    {3, stray, -1},
                                    {stray, stray, 1},
                                    {0, stray, stray}})
      expect_refused(positions);
  }
  for (const double step : {0.0, -1.0, 1e-300, 1e-15, double{NAN}}) expect_refused({0, 3, step});
  expect_refused({0, length, 1});
  expect_refused({-length - 1, 0, 1});
  EXPECT_TRUE(holds(x, {1, 2, 3, 4, 5, 6, 7}));
  for (const double step : {double{INFINITY}, 1e300, 0x1p63})
    EXPECT_TRUE(holds(x(af_seq{2, 5, step}), {3}));
}

TEST(StrayIndices, InterpolateToTheValueOffTheGrid) {
  const dim_t count = std::ssize(far);
  const std::vector<double> off(count, 99);
  for (const af::dtype type : {f16, f32, f64}) {
    const array positions = naive::to_device({count, far}, type);
    const array inside = af::constant(1, count, type);
    const array x = guarded(length, length, type);
    for (const auto method : {AF_INTERP_NEAREST, AF_INTERP_LINEAR, AF_INTERP_CUBIC_SPLINE}) {
      EXPECT_TRUE(holds(af::approx1(x.col(0), positions, method, 99), off));
      EXPECT_TRUE(holds(af::approx2(x, positions, inside, method, 99), off));
      EXPECT_TRUE(holds(af::approx2(x, inside, positions, method, 99), off));
    }
    for (const double start : far)
      EXPECT_TRUE(holds(af::approx1(x.col(0), inside, 0, start, 1, AF_INTERP_LINEAR, 99), off));
  }
}

TEST(StrayIndices, InATransformSampleZeros) {
  const array image = guarded(4, 4);
  const std::vector<double> zeros(16);
  for (const auto method : {AF_INTERP_NEAREST, AF_INTERP_BILINEAR, AF_INTERP_BICUBIC}) {
    for (const double stray : far) {
      for (const af::dtype type : {f32, f64}) {
        const array moves = naive::to_device({{3, 2}, {1, 0, stray, 0, 1, 0}}, type);
        EXPECT_TRUE(holds(af::transform(image, moves, 4, 4, method), zeros)) << stray;
        EXPECT_TRUE(holds(af::transform(image, moves, 4, 4, method, false), zeros)) << stray;
      }
      const auto distance = static_cast<float>(std::abs(stray) > 1e38 ? stray * INFINITY : stray);
      EXPECT_TRUE(holds(af::translate(image, 0, distance, 0, 0, method), zeros)) << stray;
    }
    EXPECT_TRUE(holds(af::transform(image, af::constant(0, 3, 3), 4, 4, method), zeros));
    EXPECT_TRUE(holds(af::transform(image, af::constant(0, 3, 2), 4, 4, method, false), zeros));
    EXPECT_TRUE(holds(af::scale(image, NAN, 1, 4, 4, method), zeros));
  }
  EXPECT_TRUE(refuses([&] { af::rotate(image, NAN); }, AF_ERR_ARG, {"theta"}));
  EXPECT_TRUE(refuses([&] { af::skew(image, INFINITY, 0); }, AF_ERR_ARG, {"skew0"}));
}

TEST(StrayIndices, InAHistogramGoToTheNearestBin) {
  for (const af::dtype type : naive::real_types) {
    SCOPED_TRACE(type);
    const array x = strays(type);
    const naive::Array held = naive::to_host(x);
    const auto bin_of = [](double value, double bins) {
      return std::isnan(value) ? 0 : static_cast<size_t>(std::clamp(value, 0.0, bins - 1));
    };
    // Few bins are counted in each group's own memory, and many in the result.
    for (const unsigned bins : {4, 5000}) {
      std::vector<double> counts(bins);
      for (const double value : held.values) counts[bin_of(value, bins)] += 40;
      EXPECT_TRUE(holds(af::histogram(af::tile(x, 40), bins, 0, bins), counts));
    }
    // Equal counts leave each level as it is.
    EXPECT_TRUE(naive::matches(
        af::histEqual(x, af::constant(1, 9, u32)),
        naive::generate(held.dims, [&](const At& at) { return bin_of(held[at], 9); })));
  }
  for (const double end : far)
    EXPECT_EQ(af::sum<int>(af::histogram(strays(f32), 4, end, -end)), strays(f32).elements());
}

TEST(StrayIndices, AsKeysAreOnlyCompared) {
  const array values = guarded(4);
  for (const array& keys :
       {array{INT_MIN, INT_MIN, INT_MAX, -1}, array{UINT_MAX, UINT_MAX, 0U, 1U << 31},
        array{LLONG_MIN, LLONG_MIN, 0LL, 1LL << 32}, array{ULLONG_MAX, ULLONG_MAX, ~1ULL, 0ULL}}) {
    array run_keys;
    array totals;
    af::sumByKey(run_keys, totals, keys, values);
    EXPECT_TRUE(holds(totals, {3, 3, 4}));
    EXPECT_TRUE(af::allTrue<bool>(run_keys == keys(seq(1, 3))));
    EXPECT_TRUE(holds(af::scanByKey(keys, values), {1, 3, 3, 4}));
  }
}

TEST(StrayIndices, AsRaggedLengthsStopAtTheEndOfTheLine) {
  array best;
  array positions;
  af::max(best, positions, guarded(3, 4), array{UINT_MAX, 1U << 31, 4U, 0U}.T(), 0);
  EXPECT_TRUE(holds(best, {3, 6, 9, -INFINITY}));
  EXPECT_TRUE(holds(positions, {2, 2, 2, 0}));
}

TEST(StrayIndices, AsSparseIndicesPivotsAndSeedsAreRefused) {
  const array values = guarded(2);
  const array square = guarded(2, 2);
  for (const int stray : {INT_MIN, -1, 3, 1 << 30, INT_MAX}) {
    const auto is_refused = [&](const std::function<void()>& call) {
      return refuses(call, AF_ERR_ARG, {" " + std::to_string(stray) + ","});
    };
    const array good{0, 1};
    const array bad{1, stray};
    const array offsets{0, 1, 2};
    for (const array& bad_offsets : {array{stray, 1, 2}, array{0, stray, 2}, array{0, 1, stray}}) {
      EXPECT_TRUE(is_refused([&] { af::sparse(2, 2, values, bad_offsets, good); }));
      EXPECT_TRUE(is_refused([&] { af::sparse(2, 2, values, good, bad_offsets, AF_STORAGE_CSC); }));
    }
    EXPECT_TRUE(is_refused([&] { af::sparse(2, 2, values, offsets, bad); }));
    EXPECT_TRUE(is_refused([&] { af::sparse(2, 2, values, bad, offsets, AF_STORAGE_CSC); }));
    EXPECT_TRUE(is_refused([&] { af::sparse(2, 2, values, bad, good, AF_STORAGE_COO); }));
    EXPECT_TRUE(is_refused([&] { af::sparse(2, 2, values, good, bad, AF_STORAGE_COO); }));
    EXPECT_TRUE(is_refused([&] { af::solveLU(square, bad, values); }));
    for (const af::dtype type : {s32, u32, s64, u64}) {
      EXPECT_TRUE(refuses([&] { af::confidenceCC(square, good, bad.as(type), 1, 1, 1, 255); },
                          AF_ERR_ARG, {"seedy holds"}));
    }
  }
}

TEST(StrayIndices, CannotBeWrittenIntoACheckedSparseMatrix) {
  array columns{0, 1};
  const array matrix = af::sparse(2, 2, guarded(2), array{0, 1, 2}, columns);
  const int strays[] = {INT_MAX, INT_MIN};
  columns.write(strays, sizeof strays);
  af::sparseGetColIdx(matrix).write(strays, sizeof strays);
  array offsets = af::sparseGetRowIdx(matrix);
  offsets(1) = INT_MAX;
  EXPECT_TRUE(holds(af::matmul(matrix, guarded(2)), {1, 4}));
  // Nor by a function that writes through a slice, or by a kernel.
  const kiln::Kernel spoil("spoil", [](kiln::Out<int> x) { x[1] = INT_MIN; });
  array lent = af::sparseGetColIdx(matrix);
  spoil(1, lent);
  EXPECT_TRUE(holds(af::dense(matrix), {1, 0, 0, 2}));
}

TEST(StrayIndices, AsDistancesWrapOrMiss) {
  const array x = guarded(length);
  for (const int distance : {INT_MIN, INT_MAX}) {
    EXPECT_TRUE(naive::matches(af::shift(x, distance), naive::generate(length, [&](const At& at) {
                                 return 1 + ((at[0] - distance) % length + length) % length;
                               })));
    EXPECT_TRUE(af::diag(guarded(3, 3), distance).isempty());
  }
}

template <class Index>
void expect_kernel_misses() {
  const kiln::Kernel stray("stray", [](kiln::In<Index> indices, kiln::In<float> in,
                                       kiln::Out<float> out, kiln::Out<int> counts) {
    const kiln::Value<Index> at = indices[kiln::global_id()];
    const kiln::Out<float> own = kiln::private_array<float>(length);
    own[at] = 1;
    out[at] = 1;
    atomic_add(counts[at], 1);
    return in[at] + own[at];
  });
  using Limits = std::numeric_limits<Index>;
  const Index indices[] = {Limits::max(), static_cast<Index>(Limits::max() / 2 + 1), length,
                           static_cast<Index>(-1), static_cast<Index>(Limits::max() + 1ULL) | 8};
  array out = guarded(length);
  array counts = guarded(length, 1, s32);
  EXPECT_TRUE(fails_by_sync([&] { stray(5, array(5, indices), guarded(length), out, counts); },
                            {"kernel 'stray'", "which is outside"}));
  const kiln::Kernel read("read", [](kiln::In<Index> indices, kiln::In<float> in) {
    return in[indices[kiln::global_id()]] + 1;
  });
  EXPECT_TRUE(holds(read(5, array(5, indices), guarded(length)), {1, 1, 1, 1, 1}));
  EXPECT_TRUE(holds(out, {1, 2, 3, 4, 5, 6, 7}));
  EXPECT_TRUE(holds(counts, {1, 2, 3, 4, 5, 6, 7}));
}

TEST(StrayIndices, InAUsersKernelTouchNothingAndFailAWrite) {
  expect_kernel_misses<int>();
  expect_kernel_misses<unsigned>();
  expect_kernel_misses<long long>();
  expect_kernel_misses<unsigned long long>();
}

// The detectors turn values into bins and offsets.
TEST(StrayIndices, FromPixelsThatAreNotFiniteStayInTheImage) {
  std::mt19937 random(1);
  naive::Array pixels = naive::whole_numbers({64, 64}, 0, 255, random);
  for (const double stray : far) pixels.values[random() % pixels.values.size()] = stray;
  const array image = naive::to_device(pixels, f32);
  std::vector<af::features> found = {af::fast(image), af::harris(image), af::susan(image)};
  array descriptors;
  af::orb(found.emplace_back(), descriptors, image);
  af::sift(found.emplace_back(), descriptors, image);
  af::gloh(found.emplace_back(), descriptors, image);
  for (const af::features& list : found) {
    for (const array& along : {list.getX(), list.getY()}) {
      for (const double place : naive::to_host(along).values)
        EXPECT_TRUE(place >= 0 && place < 64) << place;
    }
  }
  EXPECT_EQ(naive::to_host(af::canny(image, AF_CANNY_THRESHOLD_AUTO_OTSU, 0.5, 1)).dims,
            pixels.dims);
  EXPECT_EQ(naive::to_host(af::meanShift(image, 2, 30, 3)).dims, pixels.dims);
  array nearest;
  array distances;
  af::nearestNeighbour(nearest, distances, image, image, 0, 3);
  EXPECT_LT(af::max<unsigned>(nearest), 64);
}

}  // namespace
