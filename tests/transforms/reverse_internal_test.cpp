// Gradients of what only the engine can express: any view of any rank, and any formula.
#include "transforms/reverse.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "backends/registry.h"
#include "base/error.h"
#include "exec/evaluate.h"
#include "ops/data/create.h"
#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

using Numbers = std::vector<double>;
using Function = std::function<Array(const Array&)>;

Array on_cpu(const Shape& shape, const Numbers& numbers) {
  return upload(device_at(Backend::cpu, 0), DType::f64, shape, numbers.data());
}

Numbers numbers_of(const Array& x) {
  Numbers numbers(x.elements());
  download(x, numbers.data());
  return numbers;
}

Array gradient_of_sum(const Function& f, const Array& x) {
  Recording recording;
  return recording.gradients(sum(f(recording.watch(x)), every_axis))[0];
}

// `read` only moves elements, so reading their own numbers shows where each came from.
void expect_transpose(const Function& read, const Shape& source) {
  Numbers own(element_count(source));
  std::iota(own.begin(), own.end(), 1);
  const Array x = on_cpu(source, own);
  const Numbers origins = numbers_of(read(x));
  Numbers weights(origins.size());
  Numbers wanted(own.size());
  for (size_t at = 0; at < origins.size(); ++at) {
    weights[at] = static_cast<double>(1 + at * at % 97);
    if (origins[at] > 0) wanted[static_cast<size_t>(origins[at]) - 1] += weights[at];
  }
  const Array gradient = gradient_of_sum(
      [&](const Array& y) {
        const Array moved = read(y);
        return moved * on_cpu(moved.shape(), weights);
      },
      x);
  ASSERT_EQ(gradient.shape(), source);
  ASSERT_EQ(numbers_of(gradient), wanted);
}

class Draws {
 public:
  explicit Draws(unsigned seed) : random_(seed) {}

  int between(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }
  Shape shape(int rank, int longest) {
    Shape result = Shape::filled(rank, 1);
    for (Index& extent : result) extent = between(1, longest);
    return result;
  }

 private:
  std::mt19937 random_;
};

TEST(Transposes, OfRandomViews) {
  for (unsigned seed = 0; seed < 1500 && !HasFatalFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Draws draws(seed);
    const Shape source = draws.shape(draws.between(0, 3), 5);
    const Shape shape = draws.shape(draws.between(1, 5), 4);
    std::vector<AxisMap> axes(source.size());
    for (int axis = 0; axis < source.size(); ++axis) {
      AxisMap& map = axes[axis];
      map.offset = draws.between(-2, 4);
      Index low = map.offset;
      Index high = map.offset;
      for (int step = draws.between(0, 2); step-- > 0;) {
        const int factor = draws.between(-2, 2);
        map.steps[step] = {draws.between(0, shape.size() - 1), factor == 0 ? 1 : factor};
        (factor < 0 ? low : high) += map.steps[step].factor * (shape[map.steps[step].axis] - 1);
      }
      map.border = static_cast<Border>(draws.between(low >= 0 && high < source[axis] ? 0 : 1, 4));
    }
    expect_transpose([&](const Array& x) { return view(x, shape, axes); }, source);
  }
}

TEST(Transposes, OfRandomGathers) {
  for (unsigned seed = 0; seed < 200 && !HasFatalFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Draws draws(seed);
    const int rank = draws.between(1, 5);
    const int axis = draws.between(0, rank - 1);
    const int longest = seed % 2 == 0 ? 5 : 900;
    const Shape whole = with_extent(draws.shape(rank, 3), axis, draws.between(1, longest));
    Shape source = with_extent(whole, axis, draws.between(1, longest));
    Shape listed = whole;
    for (int other = 0; other < rank; ++other) {
      const int choice = draws.between(0, 2);
      if (other != axis && choice < 2) (choice == 0 ? source : listed)[other] = 1;
    }
    Numbers positions(element_count(listed));
    for (double& position : positions) position = draws.between(-1, static_cast<int>(source[axis]));
    const Array at = cast(on_cpu(listed, positions), DType::s32);
    expect_transpose([&](const Array& x) { return gather(x, axis, at); }, source);
  }
}

TEST(FormulaGradients, FollowBranchesAndLoops) {
  // x to the power of 4 if it is positive, by a loop, and otherwise the root of -x.
  const Function f = [](const Array& x) {
    const auto formula = [](Number z) {
      ir::Builder& builder = *z.real.builder;
      const ir::Variable result = builder.variable(apply(ir::Op::sqrt, -z.real));
      builder.when(z.real > 0, [&] {
        result.set(like(z.real, 1));
        builder.repeat(builder.integer(4, DType::s32),
                       [&](ir::Value /*turn*/) { result.set(result.get() * z.real); });
      });
      return result.get();
    };
    return elementwise("mixed", x.type(), formula, x);
  };
  const Array x = on_cpu({2}, {2, -4});
  EXPECT_EQ(numbers_of(gradient_of_sum(f, x)), (Numbers{32, -0.25}));
  const Function slope = [&](const Array& y) { return gradient_of_sum(f, y); };
  EXPECT_EQ(numbers_of(gradient_of_sum(slope, x)), (Numbers{48, -0.03125}));
}

TEST(FormulaGradients, RefuseToPassThroughBits) {
  const Function f = [](const Array& x) {
    const auto formula = [](Number z) { return bit_cast(z.real, DType::u64); };
    return cast(elementwise("bits", DType::u64, formula, x), x.type());
  };
  try {
    gradient_of_sum(f, on_cpu({}, {1}));
    ADD_FAILURE() << "it did not throw";
  } catch (const Failure& failure) {
    EXPECT_TRUE(std::string_view(failure.what()).starts_with("bits has no derivative"));
  }
}

}  // namespace
}  // namespace kiln::ops
