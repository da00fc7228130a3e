// The derivative of a sparse product, with respect to its dense factor.
#pragma once

#include "ops/derivation.h"
#include "ops/sparse/arithmetic.h"

namespace kiln::ops::traced {

Array multiply(const Sparse& matrix, MatrixForm form, const Array& dense);

}  // namespace kiln::ops::traced
