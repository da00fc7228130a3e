// Factorisations, in LAPACK's layouts. Matrices are not empty, are floating with at least 32 bits,
// and have four axes, of which the last two are batches. A device without a library for them has
// the host do the work. Results are on the input's device.
#pragma once

#include <functional>

#include "exec/primitives.h"

namespace kiln::ops {

// The device that does such work on this matrix.
Device& solver_for(const Array& a);

Array adjoint(const Array& a);

struct Lu {
  Array packed;
  Array pivots;  // s32, from 1: the row with which each row in turn was swapped.
};
Lu lu(const Array& a);
// For each row of the factors, the row of the matrix. Fails if a pivot is not one of the rows.
Array permutation_of(const Array& pivots, Index rows);

struct Cholesky {
  Array packed;  // The other triangle is the input's.
  int failed_minor;
};
// Of one matrix.
Cholesky cholesky(const Array& a, bool is_upper);

struct Qr {
  Array packed;
  Array scales;
};
Qr qr(const Array& a);

// The form that has a derivative.
struct QrFactors {
  Array q;
  Array r;  // It has the shape of the matrix.
  Array scales;
};
// Q has that many columns: none, as many as there are scales, or as many as it has rows.
QrFactors qr_factors(const Array& a, Index columns);

// The square Q, or its adjoint, times `b`, which has its batches. The factors are not wide.
Array times_q(const Qr& qr, const Array& b, bool takes_adjoint);

// `solver(a, b)` where either is batched. One matrix takes all the examples as more columns.
Array solved_for_examples(const Array& a, const Array& b,
                          const std::function<Array(const Array&, const Array&)>& solver);

// Solves a triangle of `a`. `b` has its batches.
Array substitute(const Array& a, const Array& b, bool is_upper, bool has_unit_diagonal);

// The rest fail unless every element is finite. Vectors that are not wanted are empty.
enum class Vectors { none, thin, full };

struct Svd {
  Array left;
  Array values;  // Real and descending.
  Array right_adjoint;
};
Svd svd(const Array& a, Vectors vectors);

struct Eigenpairs {
  Array values;
  Array vectors;  // Columns of length 1.
};
// It reads the lower triangle. The values are real and ascending.
Eigenpairs symmetric_eigenpairs(const Array& a, bool wants_vectors);
// Complex, in no particular order.
Eigenpairs eigenpairs(const Array& a, bool wants_vectors);

}  // namespace kiln::ops
