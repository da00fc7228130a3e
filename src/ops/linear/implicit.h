// The derivative of a linear system's solution, however that was found.
#pragma once

#include "ops/linear/iterative.h"

namespace kiln::ops {

// Solves the system, or its adjoint, for another right-hand side. No gradient passes through it,
// and it is kept until the gradient has been taken.
using ConstantSolver = std::function<Array(const Array& sides, bool is_adjoint)>;

// `x` solves A x = b, and `residual` gives b - A x in operations that have derivatives.
Array with_implicit_gradient(const Array& x, const Operator& residual,
                             const ConstantSolver& solver);

}  // namespace kiln::ops
