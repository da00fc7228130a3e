// Determinants that stay on the device, of the square matrices that factorize.h describes.
#pragma once

#include "graph/array.h"

namespace kiln::ops {

// One for each matrix, whose axes keep an extent of 1. The gradient is the matrix of cofactors,
// whatever the rank.
Array determinants(const Array& a);

}  // namespace kiln::ops
