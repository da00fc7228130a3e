// The derivatives of products, solvers and factorisations.
#pragma once

#include "ops/derivation.h"
#include "ops/linear/solve.h"

namespace kiln::ops::traced {

Array matmul(const Array& lhs, MatrixForm lhs_form, const Array& rhs, MatrixForm rhs_form,
             DType type);
Array solve(const Array& a, const Array& b);
LeastSquares least_squares(const Array& a, const Array& b, double cutoff);
Array substitute(const Array& a, const Array& b, bool is_upper, bool has_unit_diagonal);
Lu lu(const Array& a);
Cholesky cholesky(const Array& a, bool is_upper);
Array pseudo_inverse(const Array& a, const Array& cutoff);
QrFactors qr_factors(const Array& a, Index columns);
// These two find the vectors too, even if they are not wanted. The matrix is not wide.
Svd svd(const Array& a, Vectors vectors);
Eigenpairs symmetric_eigenpairs(const Array& a);

}  // namespace kiln::ops::traced
