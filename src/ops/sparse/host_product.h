// The product of sparse matrices in host memory, by Gustavson's method.
#pragma once

#include "ops/sparse/sparse.h"

namespace kiln::ops {

// Both are canonical CSR and have entries, of one type with at least 32 bits. It needs room for a
// dense row of the result.
Sparse multiply_on_host(const Sparse& left, const Sparse& right);

}  // namespace kiln::ops
