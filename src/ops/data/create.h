// Arrays made from positions, and the parts of matrices that positions pick out.
// Axes 0 and 1 are a matrix's rows and columns; further axes are batches.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// The narrowest of s32 and s64 that counts this far.
DType index_type(Index count);

// 0, 1, 2… in column-major order.
Array iota(Device& device, DType type, const Shape& shape);
// Each element's coordinate along `axis`. Every other axis has extent 1, ready to stretch.
Array coordinate(Device& device, DType type, const Shape& shape, int axis);
Array identity(Device& device, DType type, const Shape& shape);

enum class Triangle { lower, upper };
Array triangle(const Array& x, Triangle which, bool has_unit_diagonal);

// Diagonal `k` is that many places above the main one.
// Each column becomes a square matrix, and these are stacked along axis 2.
Array diagonal_matrices(const Array& columns, Index k);
Array diagonal(const Array& x, Index k, Index length);

}  // namespace kiln::ops
