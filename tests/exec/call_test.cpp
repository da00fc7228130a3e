// Products, transforms and sorts that are large enough to wait as nodes.
#include <algorithm>
#include <thread>

#include "support/naive.h"

namespace {

using af::array;

constexpr dim_t rows = 701;
constexpr dim_t depth = 103;

naive::Array product_of(const naive::Array& a, const naive::Array& b) {
  return naive::generate({a.dims[0], b.dims[1]}, [&](const naive::At& at) {
    double total = 0;
    for (dim_t k = 0; k < a.dims[1]; ++k) total += a[{at[0], k, 0, 0}] * b[{k, at[1], 0, 0}];
    return total;
  });
}

class Calls : public testing::Test {
 protected:
  std::mt19937 random_{7};
  const naive::Array left_ = naive::reals({rows, depth}, random_);
  const naive::Array right_ = naive::reals({depth, 9}, random_);
  const naive::Array wanted_ = product_of(left_, right_);
  array a_ = naive::to_device(left_, f32);
  array b_ = naive::to_device(right_, f32);
};

TEST_F(Calls, OperandsMayChangeBeforeTheResultIsRead) {
  const array product = af::matmul(a_, b_);
  const array of_lazy = af::matmul(a_ * 2, b_(af::span, af::seq(9)) / 2);
  const auto write = [&] {
    a_(3, af::span) = 100;
    b_ += 1;
  };
  EXPECT_LT(naive::extra_peak(write), a_.bytes() * 3 / 2);
  EXPECT_TRUE(naive::matches(product, wanted_, 1e-5));
  EXPECT_TRUE(naive::matches(of_lazy, wanted_, 1e-5));
}

TEST_F(Calls, OneThreadMayMakeWhatOthersRead) {
  array product;
  std::jthread([&] { product = af::matmul(a_, b_); }).join();
  const array twice = af::matmul(af::identity(rows, rows) * 2, product);
  std::vector<std::jthread> readers(3);
  for (std::jthread& reader : readers)
    reader = std::jthread([&] { EXPECT_TRUE(naive::matches(twice / 2, wanted_, 1e-5)); });
}

TEST_F(Calls, EitherOutputOfASortOutlivesTheOther) {
  const naive::Array sorted = naive::map_lines(naive::to_host(a_), 0, [](naive::Line line) {
    std::ranges::sort(line);
    return line;
  });
  array values;
  array origins;
  af::sort(values, origins, a_);
  origins = array();
  EXPECT_TRUE(naive::matches(values, sorted));
  af::sort(values, origins, a_);
  values = array();
  const array starts = af::range(a_.dims(), 1, u32) * static_cast<unsigned>(rows);
  EXPECT_TRUE(naive::matches(af::moddims(a_(af::flat(origins + starts)), a_.dims()), sorted));
}

TEST_F(Calls, ALongChainKeepsOnlyAFewResults) {
  const array turn = af::shift(af::identity(depth, depth), 0, 1);
  turn.eval();
  array x = a_;
  const auto work = [&] {
    for (dim_t step = 0; step < depth; ++step) x = af::matmul(x, turn);
    x.eval();
  };
  EXPECT_LT(naive::extra_peak(work), 4 * a_.bytes());
  EXPECT_TRUE(naive::matches(x, left_, 1e-6));
}

}  // namespace
