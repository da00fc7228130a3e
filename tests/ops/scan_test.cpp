#include <algorithm>
#include <cmath>
#include <complex>

#include <numeric>

#include "support/naive.h"

namespace {

using af::array;
using naive::holds;
using naive::Line;
using naive::matches;

// On both sides of a warp, a turn, a piece, and a line that is cut into pieces.
const af::dim4 shapes[] = {{1, 2},     {5, 3, 2},   {33, 65},    {127, 128},   {1024, 17},
                           {1025, 3},  {4096, 5},   {4101, 4},   {16'384, 2},  {16'385},
                           {3, 1025},  {70'001, 2}, {3, 17'001}, {2, 5000, 2}, {7, 2500},
                           {100, 201}, {36, 500}};

struct Operation {
  af::binaryOp op;
  double start;
  double (*join)(double, double);
};

const Operation operations[] = {
    {AF_BINARY_ADD, 0, [](double a, double b) { return a + b; }},
    {AF_BINARY_MUL, 1, [](double a, double b) { return a * b; }},
    {AF_BINARY_MIN, INFINITY, [](double a, double b) { return std::fmin(a, b); }},
    {AF_BINARY_MAX, -INFINITY, [](double a, double b) { return std::fmax(a, b); }}};

naive::Array scanned(const naive::Array& keys, const naive::Array& x, int dim,
                     const Operation& operation, bool is_inclusive) {
  naive::Array through = x;
  return naive::generate(x.dims, [&](const naive::At& at) {
    naive::At before = at;
    const bool continues = before[dim]-- > 0 && keys[before] == keys[at];
    const double total = continues ? through[before] : operation.start;
    through.values[x.position(at)] = operation.join(total, x[at]);
    return is_inclusive ? through[at] : total;
  });
}

// Runs of about this length, whose keys come back.
naive::Array runs(const af::dim4& dims, int length, std::mt19937& random) {
  int key = 0;
  return naive::generate(
      dims, [&](const naive::At& /*at*/) { return random() % length == 0 ? ++key % 3 : key % 3; });
}

naive::Array operands(const af::dim4& dims, const Operation& operation, std::mt19937& random) {
  naive::Array x = naive::whole_numbers(dims, -99, 99, random);
  for (double& value : x.values) {
    if (operation.op == AF_BINARY_MUL) value = value < 0 ? -1 : 1;
    if (std::isinf(operation.start) && value == 7) value = NAN;
  }
  return x;
}

TEST(Scan, CrossesEveryBoundary) {
  std::mt19937 random(1);
  int turn = 0;
  for (const af::dim4& dims : shapes) {
    for (const int dim : {0, 1}) {
      for (const Operation& operation : {operations[0], operations[1 + turn % 3]}) {
        const bool is_inclusive = turn++ % 4 < 3;
        const naive::Array x = operands(dims, operation, random);
        EXPECT_TRUE(matches(af::scan(naive::to_device(x, f32), dim, operation.op, is_inclusive),
                            scanned({{1}, {0}}, x, dim, operation, is_inclusive)))
            << operation.op << " along " << dim;
      }
    }
  }
}

TEST(Scan, RestartsWhereTheKeyChanges) {
  std::mt19937 random(2);
  int turn = 0;
  for (const af::dim4& dims : shapes) {
    for (const int length : {2, 50, 9000}) {
      const Operation& operation = operations[turn % 5 % 4];
      const bool is_inclusive = turn++ % 2 == 0;
      const naive::Array x = operands(dims, operation, random);
      const naive::Array keys = runs(dims, length, random);
      for (const int dim : {0, 1}) {
        EXPECT_TRUE(matches(af::scanByKey(naive::to_device(keys, s32), naive::to_device(x, f32),
                                          dim, operation.op, is_inclusive),
                            scanned(keys, x, dim, operation, is_inclusive)))
            << operation.op << " along " << dim;
      }
    }
  }
}

TEST(Scan, ALongLineKeepsEveryBitOfWideNumbers) {
  std::mt19937 random(5);
  naive::Array x = naive::whole_numbers({1'100'003}, -1'000'000, 1'000'000, random);
  for (double& value : x.values) value *= 4099;
  naive::Array sums = x;
  std::partial_sum(x.values.begin(), x.values.end(), sums.values.begin());
  for (const af::dtype type : {f64, s64})
    EXPECT_TRUE(matches(af::accum(af::eval(naive::to_device(x, type))), sums));
}

TEST(Scan, AFewLongLinesStayApart) {
  std::mt19937 random(6);
  const naive::Array x = naive::whole_numbers({20'011, 3, 2}, -99, 99, random);
  for (const af::dtype type : {f32, s64}) {
    EXPECT_TRUE(matches(af::accum(af::eval(naive::to_device(x, type))),
                        scanned({{1}, {0}}, x, 0, operations[0], true)));
  }
}

TEST(Scan, TakesComplexNumbers) {
  const array turns = af::scan(af::constant(af::cfloat(0, 1), 20'001), 0, AF_BINARY_MUL);
  EXPECT_TRUE(matches(af::imag(turns), naive::generate({20'001}, [](const naive::At& at) {
                        return std::array{1, 0, -1, 0}[at[0] % 4];
                      })));
  EXPECT_TRUE(
      holds(af::imag(af::accum(af::constant(af::cfloat(1, 2), 20'001)))(af::end), {40'002}));
  const array z = af::complex(array({3.F, 0.F, -4.F, 1.F}), array({0.F, 2.F, 0.F, 0.F}));
  EXPECT_TRUE(holds(af::real(af::scan(z, 0, AF_BINARY_MAX)), {3, 3, -4, -4}));
  EXPECT_TRUE(
      holds(af::real(af::scanByKey(array({0, 0, 1, 1}), z, 0, AF_BINARY_MIN)), {3, 0, -4, 1}));
}

TEST(Scan, OneRunsTotalDoesNotSwampTheNext) {
  array x = af::constant(1, 30'000);
  x(0) = 1e30;
  EXPECT_TRUE(holds(af::scanByKey((af::range(30'000) >= 5).as(s32), x)(af::end), {29'995}));
}

TEST(ByKey, GivesOneResultForEachRun) {
  std::mt19937 random(3);
  for (const af::dim4& dims : shapes) {
    const naive::Array x = naive::whole_numbers(dims, -9, 9, random);
    for (const int dim : {0, 1}) {
      const naive::Array keys = runs({dims[dim]}, dims[dim] % 2 == 0 ? 4 : 5000, random);
      const auto per_run = [&](const Line& line, const Operation& operation) {
        Line totals;
        for (size_t at = 0; at < line.size(); ++at) {
          if (at == 0 || keys.values[at] != keys.values[at - 1]) totals.push_back(operation.start);
          totals.back() = operation.join(totals.back(), line[at]);
        }
        return totals;
      };
      array run_keys;
      array totals;
      af::sumByKey(run_keys, totals, naive::to_device(keys, u32), naive::to_device(x, s8), dim);
      EXPECT_TRUE(holds(run_keys, per_run(keys.values, operations[3])));
      EXPECT_TRUE(matches(totals, map_lines(x, dim, [&](const Line& line) {
                            return per_run(line, operations[0]);
                          })));
      af::minByKey(run_keys, totals, naive::to_device(keys, s32), naive::to_device(x, f64), dim);
      EXPECT_TRUE(matches(totals, map_lines(x, dim, [&](const Line& line) {
                            return per_run(line, operations[2]);
                          })));
    }
  }
}

TEST(ByKey, KnowsNaNAndTruth) {
  const array keys({1, 1, 2, 1, 1});
  const array x({NAN, 2.F, NAN, 0.F, 3.F});
  array run_keys;
  array totals;
  af::sumByKey(run_keys, totals, keys, x, 0, 10);
  EXPECT_TRUE(holds(totals, {12, 10, 3}));
  af::productByKey(run_keys, totals, keys, x);
  EXPECT_TRUE(holds(totals, {NAN, NAN, 0}));
  af::maxByKey(run_keys, totals, keys, x);
  EXPECT_TRUE(holds(totals, {2, -INFINITY, 3}));
  af::countByKey(run_keys, totals, keys, x);
  EXPECT_TRUE(holds(totals, {2, 1, 1}));
  af::allTrueByKey(run_keys, totals, keys, x);
  EXPECT_TRUE(holds(totals, {1, 1, 0}));
  af::productByKey(run_keys, totals, keys, x != 0);
  EXPECT_TRUE(holds(totals, {1, 1, 0}));
  EXPECT_TRUE(naive::refuses([&] { af::anyTrueByKey(run_keys, totals, keys, af::range(4)); },
                             AF_ERR_ARG, {"s32[5 1 1 1]", "[4 1 1 1]"}));
}

TEST(Ragged, LooksOnlyAtTheStartOfEachLine) {
  array values;
  array positions;
  af::max(values, positions, af::range(af::dim4(5000, 4)), array({1, 4}, {1U, 300U, 9999U, 0U}), 0);
  EXPECT_TRUE(holds(values, {0, 299, 4999, -INFINITY}));
  EXPECT_TRUE(holds(positions, {0, 299, 4999, 0}));
}

TEST(Differences, UndoRunningSums) {
  const array squares = af::range(af::dim4(2, 5), 1) * af::range(af::dim4(2, 5), 1);
  EXPECT_TRUE(holds(af::diff1(squares, 1).row(0), {1, 3, 5, 7}));
  EXPECT_TRUE(holds(af::diff2(squares, 1).row(1), {2, 2, 2}));
  EXPECT_TRUE(af::diff2(squares, 0).isempty());
}

}  // namespace
