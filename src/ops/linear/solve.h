// What follows from the factorisations, on the matrices that factorize.h describes. The batches of
// two operands stretch to each other.
#pragma once

#include "ops/linear/factorize.h"

namespace kiln::ops {

// A square system is solved by LU, so a singular one gives infinities or NaN. Any other gets the
// least-squares solution of least norm, by QR or, if the rank may be deficient, by SVD.
Array solve(const Array& a, const Array& b);
Array solve_triangle(const Array& a, const Array& b, bool is_upper, bool has_unit_diagonal);
// `b` has the factors' batches.
Array solve_factorized(const Lu& lu, const Array& b);
Array inverse(const Array& a);

struct LeastSquares {
  Array x;
  Array singular_values;
};
// The solution of least norm, where singular values up to `cutoff` times the greatest count as 0.
// `b` has the matrix's batches.
LeastSquares least_squares(const Array& a, const Array& b, double cutoff);

// Singular values up to a cutoff, which stretches along the batches, count as 0.
enum class Cutoff { absolute, relative };  // To the greatest.
Array ranks(const Array& a, const Array& cutoff, Cutoff kind);
// The cutoff is relative.
Array pseudo_inverse(const Array& a, const Array& cutoff);

}  // namespace kiln::ops
