// Users' own kernels, against the same work in plain C++.
#include <kiln/kernel.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "../../examples/kernels.h"
#include "support/naive.h"

namespace {

using namespace kiln;
using af::array;
using naive::At;
using naive::holds;
using naive::matches;
using naive::refuses;

naive::Array table(const af::dim4& dims, const std::function<double(const At&)>& element) {
  return naive::generate(dims, element);
}

TEST(Kernel, WritesOnlyItsOwnArgument) {
  const Kernel saxpy(
      "saxpy", [](Float a, In<float> x, Out<float> y) { y[global_id()] += a * x[global_id()]; });
  const array whole = af::range(af::dim4(8)) + 1;
  array y = af::constant(10, 4);
  y.eval();
  const array copy = y;
  const array pending = y * 2;
  saxpy(4, 3, whole(af::seq(1, 7, 2)), y);
  EXPECT_TRUE(holds(y, {16, 22, 28, 34}));
  EXPECT_TRUE(holds(copy, {10, 10, 10, 10}));
  EXPECT_TRUE(holds(pending, {20, 20, 20, 20}));
  saxpy(4, 1, y, y);
  EXPECT_TRUE(holds(y, {32, 44, 56, 68}));
  EXPECT_EQ(naive::compilations([&] { saxpy(4, 7, copy, y); }), 0);
  saxpy(0, 1, array(), y);
}

TEST(Kernel, OneArrayPassedTwiceIsOneMemory) {
  const Kernel both("both", [](Out<int> a, In<int> b) {
    a[global_id()] = 5;
    return b[global_id()];
  });
  array a = af::constant(1, 2, s32);
  const array copy = a;
  EXPECT_TRUE(holds(both(2, a, copy), {1, 1}));
  a = copy;
  EXPECT_TRUE(holds(both(2, a, a), {5, 5}));
}

TEST(Kernel, EveryItemOfARangeRunsOnceWithItsIds) {
  const Kernel ids("ids",
                   [] { return global_id(0) + 1000 * global_id(1) + 1000000 * global_id(2); });
  for (const af::dim4& dims :
       {af::dim4(1), af::dim4(1301), af::dim4(3, 100), af::dim4(70, 9, 3), af::dim4(1, 1, 40)}) {
    EXPECT_TRUE(matches(ids(dims), table(dims, [](const At& at) {
                          return at[0] + 1000 * at[1] + 1000000 * at[2];
                        })));
  }
}

TEST(Kernel, GroupsOfAnySizeShareMemory) {
  const auto describe = [] {
    return std::array<Int, 3>{local_id(0) + 10 * local_id(1), group_id(0) + 10 * group_id(1),
                              local_size(1) + 10 * group_count(0)};
  };
  const Kernel apart("apart", describe);
  const Kernel together("together", [&] {
    const Out<int> places = shared_array<int>(15);
    const Int own = local_id(0) + 5 * local_id(1);
    std::array<Int, 3> all = describe();
    places[14 - own] += all[0];
    barrier();
    all[0] = places[14 - own];
    return all;
  });
  const af::dim4 dims(20, 6);
  const Range range = Range(dims).in_groups_of(5, 3);
  for (const auto& [local, group, sizes] : {apart(range), together(range)}) {
    EXPECT_TRUE(
        matches(local, table(dims, [](const At& at) { return at[0] % 5 + 10 * (at[1] % 3); })));
    EXPECT_TRUE(
        matches(group, table(dims, [](const At& at) { return at[0] / 5 + 10 * (at[1] / 3); })));
    EXPECT_TRUE(af::allTrue<bool>(sizes == 43));
  }
}

TEST(Kernel, LoopsBreakContinueAndStop) {
  const Kernel walk("walk", [] {
    const Int own = global_id();
    when(own % 7 == 3, [] { stop(); });
    Int total = 1;
    for_range(own, 0, -2, [&](Int i) {
      when(i % 3 == 0, [] { continue_loop(); });
      for_range(0, i, [&](Int j) {
        when(
            j * j > i, [] { break_loop(); }, [&] { total += j; });
      });
      when(total > 200, [] { break_loop(); });
      total++;
    });
    return total;
  });
  EXPECT_TRUE(matches(walk(300), table(300, [](const At& at) {
                        if (at[0] % 7 == 3) return 0;
                        int total = 1;
                        for (dim_t i = at[0]; i > 0; i -= 2) {
                          if (i % 3 == 0) continue;
                          for (int j = 0; j < i && dim_t{j} * j <= i; ++j) total += j;
                          if (total > 200) break;
                          ++total;
                        }
                        return total;
                      })));
}

TEST(Kernel, ValuesAreCopiedAsNumbersAre) {
  const Kernel copies("copies", [](Out<int> out) {
    Int a = 1;
    Int b = a;
    b += 1;
    std::swap(a, b);
    auto old = out[0];
    out[0] = out[1] = 9;
    out[2] = old;
    old = 4;
    out[3] = old + 10 * a + 100 * b;
  });
  array out = af::constant(7, 4, s32);
  copies(1, out);
  EXPECT_TRUE(holds(out, {9, 9, 7, 124}));
}

TEST(Kernel, PrivateArraysStartAsZerosEachTime) {
  const Kernel digits("digits", [] {
    Int most = 0;
    for_range(1, 3, [&](Int factor) {
      const Out<short> counts = private_array<short>(10);
      Int rest = global_id() * factor;
      repeat_while([&] { return rest > 0; },
                   [&] {
                     most = max(most, ++counts[rest % 10]);
                     rest /= 10;
                   });
    });
    return most;
  });
  EXPECT_TRUE(matches(digits(1200), table(1200, [](const At& at) {
                        int most = 0;
                        for (int factor = 1; factor < 3; ++factor) {
                          std::array<int, 10> counts{};
                          for (dim_t rest = at[0] * factor; rest > 0; rest /= 10)
                            most = std::max(most, ++counts.at(rest % 10));
                        }
                        return most;
                      })));
}

TEST(Kernel, Atomics) {
  const Kernel all("all", [](Out<int> cells, Out<float> total) {
    const Int own = global_id();
    atomic_add(cells[0], own);
    atomic_min(cells[1], 5 - own);
    atomic_max(cells[2], own);
    atomic_and(cells[3], ~(1 << own % 4));
    atomic_or(cells[4], 1 << own % 4);
    atomic_xor(cells[5], own);
    atomic_add(total[0], 0.5);
    Int seen = 0;
    repeat_while([] { return true; },
                 [&] {
                   const Int found = atomic_compare_exchange(cells[6], seen, seen + 2);
                   when(found == seen, [] { break_loop(); });
                   seen = found;
                 });
    return atomic_exchange(cells[7], own + 1);
  });
  array cells(8, std::array{0, 0, 0, 255, 16, 0, 0, 0}.data());
  array total = af::constant(0, 1);
  const array olds = all(301, cells, total);
  EXPECT_TRUE(holds(cells(af::seq(7)), {45150, -295, 300, 240, 31, 300, 602}));
  EXPECT_TRUE(holds(total, {150.5}));
  EXPECT_TRUE(matches(af::sort(af::join(0, olds, cells(7))),
                      table(302, [](const At& at) { return at[0]; })));
}

TEST(Kernel, ArithmeticHasTheTypesOfCpp) {
  const Kernel bits("bits", [](In<long long> in) {
    const Long x = in[global_id()];
    const Value<unsigned char> byte = x;
    return std::tuple(popcount(x), leading_zeros(UInt(x)), byte + byte, abs(x) >> 1,
                      rint(Float(Int(x)) / 2), x < 0U, bit_cast<float>(UInt(x) & 0x3fffffff));
  });
  const std::vector<long long> in = {0, 1, 3, -5, 255, -1, (1LL << 40) + 7};
  const auto [ones, zeros, twice, half, even, negative, real] = bits(7, array(7, in.data()));
  const auto wanted = [&](const auto& function) {
    return table(7, [&](const At& at) { return function(in[at[0]]); });
  };
  EXPECT_TRUE(matches(ones, wanted([](uint64_t x) { return std::popcount(x); })));
  EXPECT_TRUE(matches(zeros, wanted([](uint32_t x) { return std::countl_zero(x); })));
  EXPECT_TRUE(matches(twice, wanted([](uint8_t x) { return x + x; })));
  EXPECT_TRUE(matches(half, wanted([](int64_t x) { return std::abs(x) >> 1; })));
  EXPECT_TRUE(matches(even, wanted([](int x) { return std::rint(x / 2.0); })));
  EXPECT_TRUE(matches(negative, wanted([](int64_t x) { return x < 0; })));
  EXPECT_EQ(real.type(), f32);
  EXPECT_EQ(negative.type(), b8);
  static_assert(std::is_same_v<decltype(Float() * 0.5), Float>);
  static_assert(std::is_same_v<decltype(Float() * Double()), Double>);
  static_assert(!std::is_constructible_v<bool, Bool>);
  static_assert(!std::is_assignable_v<decltype(std::declval<In<float>>()[0]), float>);
}

TEST(Kernel, HalvesAndTruthsAreElementsToo) {
  const Kernel pick("pick", [](In<bool> mask, Out<af::half> x) {
    when(mask[global_id()], [&] { x[global_id()] *= 1.5; });
  });
  array x = af::range(af::dim4(4)).as(f16);
  pick(4, x > 1, x);
  EXPECT_TRUE(holds(x, {0, 1, 3, 4.5}));
}

TEST(Kernel, NothingOutsideAnArrayIsTouched) {
  const Kernel stray("stray", [](In<float> in, Out<float> out, Long far) {
    const Int own = global_id();
    out[own - 2] = in[own - 3] + in(own, -1) + in[far] + in[UInt(-own - 1)];
    out[far] = 1;
  });
  array whole = af::range(af::dim4(9)) + 1;
  whole.eval();
  array out = af::constant(-1, 4);
  const auto run = [&] {
    stray(9, whole(af::seq(3, 4)), out, (1LL << 32) + 1);
    af::sync();
  };
  EXPECT_TRUE(refuses(run, AF_ERR_ARG, {"kernel 'stray'", "outside argument 2, f32[4 1 1 1]"}));
  EXPECT_TRUE(holds(out, {0, 4, 5, 0}));
}

TEST(Kernel, TheExamplesAreRight) {
  const array turns = kernels::mandelbrot({48, 40}, -2, -1.25F, 0.0625F, 12);
  const naive::Array wanted = table({48, 40}, [](const At& at) {
    const std::complex<double> c(-2 + 0.0625 * static_cast<double>(at[0]),
                                 -1.25 + 0.0625 * static_cast<double>(at[1]));
    int count = 0;
    for (std::complex<double> z; count < 12 && std::norm(z) <= 4; z = z * z + c) ++count;
    return count;
  });
  EXPECT_TRUE(matches(turns, wanted));

  const array bytes = af::randu(10000, u8);
  array counts = af::constant(0, 256, u32);
  const array places = af::randn(300, 3);
  const array masses = af::randu(300);
  array pulls(300, 3);
  try {
    kernels::histogram(Range(1024).in_groups_of(256), bytes, counts);
  } catch (const af::exception& error) {
    if (std::string(error.what()).find("work items in one") == std::string::npos) throw;
    GTEST_SKIP() << error.what();
  }
  naive::Array tally = table(256, [](const At&) { return 0; });
  for (const double byte : naive::to_host(bytes).values) ++tally.values[static_cast<size_t>(byte)];
  EXPECT_TRUE(matches(counts, tally));

  kernels::gravity(Range(512).in_groups_of(256), places, masses, 0.1F, pulls);
  const array gaps = af::reorder(places, 2, 1, 0) - places;
  const array strengths =
      af::reorder(masses, 2, 1, 0) * af::pow(af::sum(gaps * gaps, 1) + 0.1, -1.5);
  EXPECT_TRUE(matches(pulls, naive::to_host(af::sum(gaps * strengths, 2)), 1e-5));
}

TEST(Kernel, MistakesAreNamed) {
  const Kernel grouped("a \"name\"; }", [](In<float> x) { return x[local_id()]; });
  const array x = af::randu(10);
  EXPECT_TRUE(refuses([&] { grouped(10, x); }, AF_ERR_ARG, {"a \"name\"; }", "size of group"}));
  EXPECT_TRUE(refuses([&] { grouped(Range(10).in_groups_of(4), x); }, AF_ERR_SIZE, {"10", "4"}));
  EXPECT_TRUE(refuses([&] { grouped(-1, x); }, AF_ERR_SIZE, {"-1"}));
  EXPECT_TRUE(refuses([&] { grouped(Range(10).in_groups_of(5), x.as(s32)); }, AF_ERR_TYPE,
                      {"argument 1", "s32[10", "f32"}));
  EXPECT_EQ(grouped(Range(10).in_groups_of(5), x).elements(), 10);

  const Kernel greedy("greedy", [] {
    for (int count = 0; count < 4; ++count) shared_array<float>(1 << 20)[local_id()] = 1;
  });
  EXPECT_TRUE(refuses([&] { greedy(Range(1).in_groups_of(1)); }, AF_ERR_SIZE, {"16777216 bytes"}));
  EXPECT_TRUE(refuses([&] { greedy(Range(8192).in_groups_of(8192)); }, AF_ERR_SIZE, {"8192"}));
  EXPECT_TRUE(refuses([] { const Float outside = 1; }, AF_ERR_ARG, {"outside"}));
  EXPECT_TRUE(refuses([] { Kernel("k", [] { break_loop(); }); }, AF_ERR_ARG, {"outside any loop"}));
  EXPECT_TRUE(refuses([] { Kernel("k", [] { private_array<int>(-3); }); }, AF_ERR_ARG, {"-3"}));
  const auto leak = [] {
    std::optional<Int> inner;
    when(global_id() > 0, [&] { inner.emplace(1); });
    return inner.value_or(0);
  };
  EXPECT_TRUE(refuses([&] { Kernel("leak", leak); }, AF_ERR_ARG, {"leak", "has ended"}));
  EXPECT_TRUE(refuses([&] { Function("f", [](Int a) { return a + global_id(); })(1); }, AF_ERR_ARG,
                      {"not element-wise"}));
}

Int collatz_steps(Int n) {
  Int steps = 0;
  repeat_while([&] { return n != 1; },
               [&] {
                 n = select(n % 2 == 0, n / 2, 3 * n + 1);
                 ++steps;
               });
  return steps;
}

TEST(Function, FusesAndRunsOnlyOnRealElements) {
  const Function collatz("collatz", collatz_steps);
  for (const dim_t count : {5, 70001}) {
    const array steps = collatz(af::range(af::dim4(count), 0, s32) + 1);
    const array padded =
        af::pad(steps, af::dim4(2, 0, 0, 0), af::dim4(0, 0, 0, 0), AF_PAD_ZERO) + 1;
    EXPECT_EQ(naive::launches([&] { padded.eval(); }), 1);
    const naive::Array wanted = table(count + 2, [](const At& at) {
      int taken = 1;
      for (dim_t n = at[0] - 1; n > 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++taken;
      return taken;
    });
    EXPECT_TRUE(matches(padded, wanted));
    EXPECT_EQ(af::sum<double>(steps + 1) + 2,
              std::accumulate(wanted.values.begin(), wanted.values.end(), 0.0));
  }
}

TEST(Function, TakesManyArraysAndNumbersAndGivesSeveral) {
  const auto make = [] {
    return Function("mix", [](Float a, Float b, Int c, Float d, Bool e) {
      return std::pair(select(e, a * b, d) + c, a < d);
    });
  };
  const array column(3, std::array{0.F, 1.F, 2.F}.data());
  const array row = af::range(af::dim4(1, 2), 1);
  const auto [mixed, less] = make()(column, 2, row.as(s32), column(2), column != 1);
  EXPECT_EQ(naive::launches([&, mixed = mixed, less = less]() mutable { af::eval(mixed, less); }),
            1);
  EXPECT_TRUE(holds(mixed, {0, 2, 4, 1, 3, 5}));
  EXPECT_TRUE(holds(less, {1, 1, 0, 1, 1, 0}));
  make()(column, 3, 1, 1, true)[0].eval();
  EXPECT_EQ(naive::compilations([&] { make()(column, 4, 2, 5, false)[0].eval(); }), 0);
  EXPECT_TRUE(refuses([&] { make()(column, af::randu(4), 1, 1, true); }, AF_ERR_SIZE));
  EXPECT_TRUE(refuses([&] { make()(column, 1, column, 1, true); }, AF_ERR_TYPE, {"argument 3"}));
}

}  // namespace
