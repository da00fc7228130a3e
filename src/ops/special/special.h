// Special functions of real numbers. They are element-wise, so they fuse and have gradients.
// formulas.h has their error bounds.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// The function that SciPy calls `name`. The operands are real and stretch. `type` is f32 or f64.
Array special_function(std::string_view name, DType type, std::span<const Array> operands);

}  // namespace kiln::ops
