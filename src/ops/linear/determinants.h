// Determinants of the square matrices that factorize.h describes.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// One for each matrix, whose axes keep an extent of 1. The gradient is the matrix of cofactors,
// whatever the rank.
Array determinants(const Array& a);

struct LogDeterminants {
  Array signs;
  Array logarithms;  // Of the magnitudes.
};
LogDeterminants log_determinants(const Array& a);

// That of one matrix, with the range of doubles whatever its type.
std::complex<double> determinant(const Array& a);

}  // namespace kiln::ops
