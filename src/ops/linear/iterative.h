// Krylov solvers for one right-hand side, of a dense or a sparse matrix.
#pragma once

#include <functional>
#include <variant>

#include "ops/sparse/sparse.h"

namespace kiln::ops {

using Operator = std::function<Array(const Array&)>;
using SystemMatrix = std::variant<Array, Sparse>;

// Divides by the diagonal. A row with a zero there is left as it is.
Operator jacobi_preconditioner(const SystemMatrix& matrix);

struct IterativeProblem {
  SystemMatrix matrix;
  Operator preconditioner;  // Roughly the matrix's inverse.
  Array b;
  Array guess;
  double tolerance;
  Index most_iterations;
};

struct IterativeSolution {
  Array x;
  bool has_converged;
  Index iterations;
  double residual;  // |b - A x| / |b|, worked out afresh from x.
};

// The gradient of x solves the adjoint system by the same method, with Jacobi's preconditioner.

// The matrix and the preconditioner are Hermitian and positive definite.
IterativeSolution conjugate_gradients(const IterativeProblem& problem);
IterativeSolution bicgstab(const IterativeProblem& problem);

}  // namespace kiln::ops
