// The edges of arithmetic in docs/reference/arithmetic.md, against 128-bit integers on the host.
#include <kiln/kernel.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>

#include "support/naive.h"

namespace {

using af::array;
using naive::holds;
using Wide = __int128;
using Numbers = std::vector<Wide>;

struct Integer {
  af::dtype type;
  int bits;
  bool is_signed;

  Wide lowest() const { return is_signed ? -(Wide{1} << (bits - 1)) : 0; }
  Wide highest() const { return lowest() + (Wide{1} << bits) - 1; }
  Wide wrapped(Wide x) const {
    const Wide low = x & ((Wide{1} << bits) - 1);
    return low > highest() ? low - (Wide{1} << bits) : low;
  }
  Wide saturated(double x) const {
    if (std::isnan(x)) return 0;
    return std::clamp(static_cast<Wide>(std::clamp(x, -1e30, 1e30)), lowest(), highest());
  }

  Numbers edges() const {
    Numbers all = {lowest(), lowest() + 1, highest(), highest() - 1, highest() / 2 + 1};
    for (const int near : {0, 1, 2, 3, -1, -2, -7, bits - 1, bits, 33, 65})
      all.push_back(wrapped(near));
    return all;
  }

  array upload(const Numbers& numbers) const {
    array result(std::ssize(numbers), type);
    std::vector<char> bytes(result.bytes());
    for (size_t at = 0; at < numbers.size(); ++at)
      std::memcpy(&bytes[at * bits / 8], &numbers[at], bits / 8);
    result.write(bytes.data(), bytes.size());
    return result;
  }
  array constant(Wide x) const { return af::constant(static_cast<long long>(x), 1, type); }

  testing::AssertionResult holds(const array& got, const Numbers& wanted) const {
    if (got.type() != type || got.elements() != std::ssize(wanted))
      return testing::AssertionFailure() << "type " << got.type() << ", dims " << got.dims();
    std::vector<char> bytes(got.bytes());
    got.host(bytes.data());
    for (size_t at = 0; at < wanted.size(); ++at) {
      Wide element = 0;
      std::memcpy(&element, &bytes[at * bits / 8], bits / 8);
      if (wrapped(element) == wrapped(wanted[at])) continue;
      return testing::AssertionFailure() << "element " << at << " of type " << type << " is "
                                         << static_cast<long long>(wrapped(element)) << ", not "
                                         << static_cast<long long>(wrapped(wanted[at]));
    }
    return testing::AssertionSuccess();
  }
};

constexpr Integer integers[] = {{s8, 8, true},    {u8, 8, false},  {s16, 16, true},
                                {u16, 16, false}, {s32, 32, true}, {u32, 32, false},
                                {s64, 64, true},  {u64, 64, false}};

template <class List, class Function>
Numbers each(const List& list, const Function& function) {
  Numbers results;
  for (const auto& x : list) results.push_back(function(x));
  return results;
}

// Only the low 64 bits of these results count.
Wide product(Wide a, Wide b) {
  const uint64_t low = static_cast<uint64_t>(a) * static_cast<uint64_t>(b);
  return low;
}
Wide quotient(Wide a, Wide b) { return b == 0 ? 0 : a / b; }
Wide modulo(Wide a, Wide b) { return b == 0 ? a : a % b; }
Wide shifted_left(Wide a, Wide b) { return b < 0 || b >= 64 ? 0 : product(a, Wide{1} << b); }
Wide shifted_right(Wide a, Wide b) { return a >> (b < 0 || b >= 64 ? 64 : b); }
Wide power(Wide a, Wide b) {
  if (b < 0) return a == 1 || a == -1 ? power(a, -b) : 0;
  if (b == 0) return 1;
  const Wide root = power(a, b / 2);
  return product(product(root, root), b % 2 == 1 ? a : 1);
}

struct Operation {
  const char* name;
  array (*on_device)(const array&, const array&);
  Wide (*on_host)(Wide, Wide);
};

const Operation operations[] = {
    {"+", af::operator+, [](Wide a, Wide b) { return a + b; }},
    {"-", af::operator-, [](Wide a, Wide b) { return a - b; }},
    {"*", af::operator*, product},
    {"/", af::operator/, quotient},
    {"%", af::operator%, modulo},
    {"rem", af::rem, modulo},
    {"<<", af::operator<<, shifted_left},
    {">>", af::operator>>, shifted_right},
    {"pow", af::pow, power},
    {"negation", [](const array& a, const array& b) { return -a + b * (b - b); },
     [](Wide a, Wide) { return -a; }}};

// One kernel serves them all, which spares a slow compiler.
void expect_operations(const Integer& integer, const array& a, const array& b, const Numbers& lhs,
                       const Numbers& rhs) {
  std::vector<array> results;
  std::vector<af_array> handles;
  for (const Operation& operation : operations)
    handles.push_back(results.emplace_back(operation.on_device(a, b)).get());
  ASSERT_EQ(af_eval_multiple(std::ssize(handles), handles.data()), AF_SUCCESS);
  auto result = results.begin();
  for (const Operation& operation : operations) {
    Numbers wanted;
    for (const Wide y : rhs) {
      for (const Wide x : lhs) wanted.push_back(operation.on_host(x, y));
    }
    EXPECT_TRUE(integer.holds(*result++, wanted)) << operation.name;
  }
}

TEST(Arithmetic, EdgesOfArrays) {
  for (const Integer& integer : integers) {
    const Numbers edges = integer.edges();
    expect_operations(integer, integer.upload(edges), integer.upload(edges).T(), edges, edges);
  }
}

// What is the same in every lane takes other paths on the CPU.
TEST(Arithmetic, EdgesOfScalars) {
  for (const Integer& integer : integers) {
    const Numbers edges = integer.edges();
    for (const Wide y : edges) {
      expect_operations(integer, integer.upload(edges), integer.constant(y), edges, {y});
      for (const Wide x : edges)
        expect_operations(integer, integer.constant(x), integer.constant(y), {x}, {y});
    }
  }
}

// And so do numbers that rise from lane to lane.
TEST(Arithmetic, EdgesOfRanges) {
  for (const Integer& integer : {integers[4], integers[6]}) {
    for (const Wide first : {integer.highest() - 20, Wide{-20}}) {
      Numbers rising;
      for (int at = 0; at < 40; ++at) rising.push_back(integer.wrapped(first + at));
      const array range = af::range(af::dim4(40), 0, integer.type) + integer.constant(first);
      for (const Wide y : integer.edges())
        expect_operations(integer, range + (range - range), integer.constant(y), rising, {y});
    }
  }
}

template <class T>
void expect_kernel_edges(const Integer& integer) {
  const Numbers edges = integer.edges();
  const Numbers few = {integer.lowest(), integer.wrapped(-1), 0, 7, 65};
  const auto store = [](kiln::Out<T> out, kiln::Int at, kiln::Value<T> a, kiln::Value<T> b) {
    int place = 0;
    for (const kiln::Value<T>& result : {a / b, a % b, a << b, a >> b, -a, abs(a)})
      out[at * 6 + place++] = result;
  };
  const auto wanted = [&](const Numbers& operands) {
    Numbers all;
    for (const Wide b : operands) {
      const Wide count = b & (integer.bits - 1);
      for (const Wide a : operands) {
        all.insert(all.end(), {quotient(a, b), modulo(a, b), shifted_left(a, count),
                               shifted_right(a, count), -a, a < 0 ? -a : a});
      }
    }
    return all;
  };
  const kiln::Kernel loaded("loaded", [&](kiln::In<T> in, kiln::Out<T> out) {
    const kiln::Int own = kiln::global_id();
    store(out, own, in[own % in.elements()], in[own / in.elements()]);
  });
  array out(6 * std::ssize(edges) * std::ssize(edges), integer.type);
  loaded(out.elements() / 6, integer.upload(edges), out);
  EXPECT_TRUE(integer.holds(out, wanted(edges)));

  // Captured numbers are constants, which each back end's compiler folds.
  const kiln::Kernel folded("folded", [&](kiln::Out<T> results) {
    int at = 0;
    for (const Wide b : few) {
      for (const Wide a : few) store(results, at++, static_cast<T>(a), static_cast<T>(b));
    }
  });
  out = array(6 * std::ssize(few) * std::ssize(few), integer.type);
  folded(1, out);
  EXPECT_TRUE(integer.holds(out, wanted(few)));
}

TEST(Arithmetic, EdgesInUsersKernels) {
  expect_kernel_edges<int>(integers[4]);
  expect_kernel_edges<unsigned>(integers[5]);
  expect_kernel_edges<long long>(integers[6]);
  expect_kernel_edges<unsigned long long>(integers[7]);
}

// On both sides of the end of every range.
std::vector<double> float_edges() {
  std::vector<double> all = {NAN, INFINITY, 1e300, 1e30, 0, 0.9, 3.9, 65504};
  for (const int bits : {7, 8, 15, 16, 31, 32, 63, 64}) {
    const double end = std::ldexp(1, bits);
    all.insert(all.end(), {end, end + 1, end - 1, end * (1 - 0x1p-24), end * (1 - 0x1p-53)});
  }
  for (size_t at = all.size(); at-- > 0;) all.push_back(-all[at]);
  return all;
}

TEST(Arithmetic, CastsOfFloatsSaturate) {
  const std::vector<double> edges = float_edges();
  for (const af::dtype type : {f16, f32, f64}) {
    const array x = naive::to_device({std::ssize(edges), edges}, type);
    const std::vector<double> held = naive::to_host(x).values;
    for (const Integer& to : integers) {
      EXPECT_TRUE(to.holds(x.as(to.type), each(held, [&](double y) { return to.saturated(y); })))
          << "from type " << type;
    }
  }
}

TEST(Arithmetic, CastsOfScalarsSaturate) {
  for (const double x : float_edges()) {
    for (const Integer& to : integers) {
      EXPECT_TRUE(to.holds(af::constant(x, 1, to.type), {to.saturated(x)})) << x;
      EXPECT_TRUE(to.holds(af::constant(x, 1, f64).as(to.type), {to.saturated(x)})) << x;
    }
  }
}

TEST(Arithmetic, CastsOfAKernelsConstantsSaturate) {
  const std::vector<double> edges = float_edges();
  const kiln::Kernel folded("folded",
                            [&](kiln::Out<int> narrow, kiln::Out<unsigned long long> wide) {
                              for (int at = 0; at < std::ssize(edges); ++at) {
                                narrow[at] = kiln::Double(edges[at]);
                                wide[at] = kiln::Double(edges[at]);
                              }
                            });
  array narrow(std::ssize(edges), s32);
  array wide(std::ssize(edges), u64);
  folded(1, narrow, wide);
  for (const auto& result : {std::pair(integers[4], narrow), {integers[7], wide}}) {
    const Integer& to = result.first;
    EXPECT_TRUE(to.holds(result.second, each(edges, [&](double x) { return to.saturated(x); })));
  }
}

TEST(Arithmetic, CastsOfIntegersWrapOrRound) {
  for (const Integer& from : integers) {
    const Numbers edges = from.edges();
    const array x = from.upload(edges);
    std::vector<array> results = {x.as(f32), x.as(f64), af::abs(x), x.as(b8).as(f64)};
    for (const Integer& to : integers) results.push_back(x.as(to.type));
    std::vector<af_array> handles;
    for (const array& result : results) handles.push_back(result.get());
    ASSERT_EQ(af_eval_multiple(std::ssize(handles), handles.data()), AF_SUCCESS);
    const auto expect = [&](const array& got, double (*convert)(Wide)) {
      std::vector<double> wanted(edges.size());
      std::ranges::transform(edges, wanted.begin(), convert);
      EXPECT_TRUE(holds(got, wanted)) << "from type " << from.type;
    };
    expect(results[0], [](Wide y) -> double { return static_cast<float>(y); });
    expect(results[1], [](Wide y) { return static_cast<double>(y); });
    expect(results[2], [](Wide y) -> double { return static_cast<float>(y < 0 ? -y : y); });
    expect(results[3], [](Wide y) { return y != 0 ? 1.0 : 0.0; });
    for (size_t to = 0; to < std::size(integers); ++to)
      EXPECT_TRUE(integers[to].holds(results[4 + to], edges)) << "from type " << from.type;
  }
}

TEST(Arithmetic, CastsToNarrowerFloatsRoundOnce) {
  // Through f32, the third would become a tie and go down.
  const array x{2049.0, 2051.0, 2049.0000001, 65519.0, 65520.0, -1e300, 0x1p-25, 0x1.8p-25};
  EXPECT_TRUE(holds(x.as(f16).as(f64), {2048, 2052, 2050, 65504, INFINITY, -INFINITY, 0, 0x1p-24}));
  EXPECT_TRUE(holds(array{2049.F, 1e6F}.as(f16).as(f32), {2048, INFINITY}));
  EXPECT_TRUE(holds(array{1e300, 0x1p-149}.as(f32), {INFINITY, 0x1p-149}));
  EXPECT_TRUE(holds(array{NAN, 0.5F, -0.F}.as(b8), {1, 1, 0}));
}

TEST(Arithmetic, NumbersReturnedToTheHostConvertAsArraysDo) {
  EXPECT_EQ(af::max<int>(array{1e30F}), INT_MAX);
  EXPECT_EQ(af::min<unsigned>(array{-5.F}), 0);
  EXPECT_EQ(af::sum<long long>(array{NAN}), 0);
  EXPECT_EQ(af::sum<unsigned long long>(array{INFINITY}), ULLONG_MAX);
  EXPECT_EQ(af::mean<short>(array{-100'000}), SHRT_MIN);
  EXPECT_EQ(af::sum<unsigned char>(array{200, 100}), 44);
  EXPECT_EQ(af::sum<unsigned>(array{-1}), UINT_MAX);
  EXPECT_EQ(af::max<int>(array{UINT_MAX}), -1);
  const array longs{5LL, LLONG_MAX - 1, LLONG_MIN + 1};
  long long value = 0;
  unsigned position = 0;
  af::max(&value, &position, longs);
  EXPECT_EQ(std::pair(value, position), std::pair(LLONG_MAX - 1, 1U));
  af::min(&value, &position, longs);
  EXPECT_EQ(std::pair(value, position), std::pair(LLONG_MIN + 1, 2U));
}

TEST(Arithmetic, TotalsOfIntegersWrapInArrays) {
  EXPECT_TRUE(holds(af::sum(array{INT_MAX, 1}), {INT_MIN}));
  EXPECT_TRUE(holds(af::product<array>(array{65537U, 65537U}), {131073}));
  EXPECT_TRUE(holds(af::accum(array{UINT_MAX, 2U}), {UINT_MAX, 1}));
}

TEST(Arithmetic, SumsReturnedToTheHostDoNotWrap) {
  for (const auto& [type, value, count] : {std::tuple(u8, 255LL, 16'843'011LL),
                                           {s8, -128, 16'777'217},
                                           {s16, -32768, 65'537},
                                           {s16, -32768, 65'535},
                                           {u16, 65535, 65'539},
                                           {s32, INT_MIN, 2},
                                           {u32, UINT_MAX, 2'097'155}}) {
    const array x = af::constant(value, count, type);
    EXPECT_EQ(af::sum<double>(x), static_cast<double>(value * count)) << type;
    EXPECT_EQ(af::sum<double>(x, 1), static_cast<double>(value * count)) << type;
    EXPECT_EQ(af::sum<long long>(x), value * count) << type;
    EXPECT_EQ(af::sum<unsigned>(x), static_cast<unsigned>(value * count)) << type;
  }
  EXPECT_EQ(af::sum<double>(array{LLONG_MIN, LLONG_MIN, LLONG_MIN}), -0x3p63);
  EXPECT_EQ(af::sum<double>(array{LLONG_MAX, LLONG_MAX, 7LL, -LLONG_MAX, -LLONG_MAX}), 7);
  EXPECT_EQ(af::sum<double>(array{ULLONG_MAX, 1ULL}), 0x1p64);
}

TEST(Arithmetic, ProductsReturnedToTheHostDoNotWrap) {
  EXPECT_EQ(af::product<double>(array{65537U, 65537U}), 65537.0 * 65537);
  EXPECT_EQ(af::product<long long>(af::constant(-3, 39, s8)), -4052555153018976267);
  EXPECT_EQ(af::product<unsigned long long>(af::constant(3, 40, u8), 1), 12157665459056928801ULL);
  const array factors = af::range(af::dim4(400), 0, s32);
  EXPECT_NEAR(af::product<double>(factors(af::seq(1, 25))) / 1.5511210043330986e25, 1, 1e-6);
  EXPECT_EQ(af::product<double>(factors + 1), INFINITY);
  EXPECT_EQ(af::product<double>(af::flip(factors, 0)), 0);
}

TEST(Arithmetic, RootsOfIntegersAreCutTowardsZero) {
  EXPECT_TRUE(holds(af::root(array{3, 2, 2, 0}, array{64, 99, -4, 5}), {4, 9, 0, INT_MAX}));
}

}  // namespace
