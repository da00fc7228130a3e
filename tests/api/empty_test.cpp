// Empty inputs, which give empty results whatever their types.
#include <map>

#include "support/naive.h"

namespace {

using af::array;
using Operation = std::function<array(const array&)>;

// The first of its outputs.
template <class Function, class... Arguments>
array first_of_two(Function function, const Arguments&... arguments) {
  af_array first = nullptr;
  af_array second = nullptr;
  kiln::check(function(&first, &second, arguments...));
  af_release_array(second);
  return array(first);
}

TEST(Empty, InputsOfAnyTypeGiveEmptyResults) {
  const std::map<std::string, Operation> operations = {
      {"rotate", [](const array& x) { return af::rotate(x, 0.5F, false); }},
      {"histogram", [](const array& x) { return af::histogram(x, 4, 0, 1); }},
      {"rgb2gray", [](const array& x) { return af::rgb2gray(x); }},
      {"gray2rgb", [](const array& x) { return af::gray2rgb(x); }},
      {"rgb2hsv", [](const array& x) { return af::rgb2hsv(x); }},
      {"hsv2rgb", [](const array& x) { return af::hsv2rgb(x); }},
      {"lookup", [](const array& x) { return af::lookup(x, x); }},
      {"sum", [](const array& x) { return af::sum(x); }},
      {"max", [](const array& x) { return af::max(x); }},
      {"count", [](const array& x) { return af::count(x); }},
      {"weighted mean", [](const array& x) { return af::mean(x, x); }},
      {"sumByKey",
       [](const array& x) {
         return first_of_two(af_sum_by_key, x.get(), x.get(), x.dims(0) == 0 ? 0 : 1);
       }},
      {"accum", [](const array& x) { return af::accum(x); }},
      {"scanByKey", [](const array& x) { return af::scanByKey(x, x); }},
      {"diff2", [](const array& x) { return af::diff2(x); }},
      {"where", [](const array& x) { return af::where(x); }},
      {"sort", [](const array& x) { return af::sort(x); }},
      {"sort by key",
       [](const array& x) { return first_of_two(af_sort_by_key, x.get(), x.get(), 0U, true); }},
      {"setUnique", [](const array& x) { return af::setUnique(x); }},
      {"fft2", [](const array& x) { return af::fft2(x); }},
      {"fftR2C", [](const array& x) { return af::fftR2C<1>(x); }},
      {"fftC2R", [](const array& x) { return af::fftC2R<1>(x); }},
      {"convolve", [](const array& x) { return af::convolve(x, x); }},
      {"iir", [](const array& x) { return af::iir(x, x, x); }},
      {"approx1", [](const array& x) { return af::approx1(x, x); }},
      {"dot", [](const array& x) { return af::dot(x, x); }},
      {"inverse", [](const array& x) { return af::inverse(x); }},
      {"solve", [](const array& x) { return af::solve(x, x); }},
      {"clamp", [](const array& x) { return af::clamp(x, x, 1.0); }}};
  for (const af::dtype type : {f32, c32, f16, b8, s8, u64}) {
    for (const auto& [name, operation] : operations) {
      for (const af::dim4& dims : {af::dim4(0), af::dim4(0, 3), af::dim4(3, 0, 1)}) {
        SCOPED_TRACE(testing::Message() << name << " of " << dims << " of type " << type);
        EXPECT_NO_THROW(EXPECT_TRUE(operation(array(dims, type)).isempty()));
      }
    }
  }
}

TEST(Empty, AssigningANumberKeepsTheDims) {
  array x(af::dim4(0, 3));
  x = 2;
  x += 1;
  EXPECT_EQ(x.dims(), af::dim4(0, 3));
}

TEST(Empty, ASparseMatrixWithNoEntriesNeedsNoPointers) {
  for (const af::storage format : {AF_STORAGE_CSR, AF_STORAGE_CSC, AF_STORAGE_COO}) {
    for (const af::source source : {afHost, afDevice}) {
      EXPECT_TRUE(af::sparse(0, 0, 0, nullptr, nullptr, nullptr, f32, format, source).isempty());
      const array zeros = af::sparse(2, 3, 0, nullptr, nullptr, nullptr, f32, format, source);
      EXPECT_TRUE(naive::holds(af::dense(zeros), {0, 0, 0, 0, 0, 0}));
      EXPECT_TRUE(naive::holds(af::matmul(zeros, naive::counting(3)), {0, 0}));
    }
  }
}

}  // namespace
