// The portable matrix product for GPUs: each group makes a tile from strips in its own memory.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// It reads views and transposes where they lie. `shape` is the result's.
Array tiled_product(const Array& lhs, MatrixForm lhs_form, const Array& rhs, MatrixForm rhs_form,
                    const Shape& shape, DType type);

}  // namespace kiln::ops
