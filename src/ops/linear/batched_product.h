// The products of a vmap's examples, as one product.
#pragma once

#include "ops/linear/matmul.h"

namespace kiln::ops {

// As `product`, where some factor is batched.
Array batched_product(const Factor& lhs, const Factor& rhs, const Shape& shape,
                      const Shape& result_shape, DType type);

}  // namespace kiln::ops
