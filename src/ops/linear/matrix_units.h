// Which products go to a device's matrix units, as nodes that the work after them fuses with.
#pragma once

#include "exec/product.h"
#include "ops/linear/matmul.h"

namespace kiln::ops {

Transposes transposes_of(const Factor& lhs, const Factor& rhs);

// `shape` is the product's.
bool can_use_matrix_units(const Factor& lhs, const Shape& shape);
// Otherwise a library does better, by smaller tiles or by splitting the depth.
bool fills_matrix_units(const Factor& lhs, const Factor& rhs, DType type);
// Whether it suits them as it lies, and still would in memory of its own.
bool is_ready_for_matrix_units(const Array& x);

Array product_on_matrix_units(Factor lhs, Factor rhs, const Shape& result_shape, DType type);

}  // namespace kiln::ops
