// Whole matrices of derivatives: a vmap of a pullback, or of its transpose, over a basis.
#pragma once

#include "transforms/reverse.h"

namespace kiln::transforms {

struct Jacobian {
  Arrays results;
  // For each result, one for each argument. It has the argument's axes and then the result's.
  Arrays blocks;
};

// The function is called once. Either its arguments or its results must all be real.
Jacobian jacobian(const ArrayFunction& function, const Arrays& arguments);

// Of a function that gives one real number: a row and a column for each element of the arguments.
Array hessian(const ArrayFunction& function, const Arrays& arguments);

}  // namespace kiln::transforms
