// Holds gradients to central differences, in double precision.
#pragma once

#include "support/naive.h"

namespace naive {

using Arrays = std::vector<af::array>;

// A function of one or two arrays with elements from -1 to 1. Its result has any dims, and may be
// complex.
struct Differentiable {
  Differentiable(const af::dim4& x, std::function<af::array(const af::array&)> f);
  Differentiable(const af::dim4& x, const af::dim4& y,
                 std::function<af::array(const af::array&, const af::array&)> f);

  std::vector<af::dim4> dims;
  std::function<af::array(const Arrays&)> function;
};

// Checks the first and second derivatives along random directions, and that forward mode, vmap and
// checkpoint agree.
testing::AssertionResult agrees_with_differences(const Differentiable& f, af::dtype type = f64);

// Seeded, from -1 to 1, in both parts if complex.
af::array noise(const af::dim4& dims, unsigned seed, af::dtype type = f64);

}  // namespace naive
