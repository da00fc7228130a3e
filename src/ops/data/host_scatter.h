// Combining values into host memory by a plain loop, which meets them in their order.
#pragma once

#include "exec/evaluate.h"

namespace kiln::ops {

// As `scatter_combined`, but it writes to the dense memory of the target, which has this shape and
// the type of `values`. That has at least 32 bits, and no operand is empty.
void scatter_on_host(Combine combine, const Layout& target, const Shape& shape, int axis,
                     const Array& positions, const Array& values);

}  // namespace kiln::ops
