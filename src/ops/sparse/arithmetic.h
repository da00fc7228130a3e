// Sums and products of sparse matrices. Operands have one type, of at least 32 bits, and sizes that
// fit.
#pragma once

#include "ops/sparse/sparse.h"

namespace kiln::ops {

// `dense` has four axes, and every column is multiplied.
Array multiply(const Sparse& matrix, MatrixForm form, const Array& dense);

// These give CSR. Entries that cancel stay.
Sparse multiply(const Sparse& lhs, const Sparse& rhs);
Sparse add(const Sparse& a, const Sparse& b);

// The elements of a dense matrix at the places of the entries.
Array at_entries(const Sparse& pattern, const Array& dense);
// A column.
Array diagonal_of(const Sparse& square);

}  // namespace kiln::ops
