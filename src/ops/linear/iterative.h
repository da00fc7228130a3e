// Krylov solvers for one right-hand side, on any linear operator.
#pragma once

#include <functional>

#include "exec/primitives.h"

namespace kiln::ops {

using Operator = std::function<Array(const Array&)>;

struct IterativeProblem {
  Operator matrix;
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

// The matrix and the preconditioner are Hermitian and positive definite.
IterativeSolution conjugate_gradients(const IterativeProblem& problem);
IterativeSolution bicgstab(const IterativeProblem& problem);

}  // namespace kiln::ops
