// Straight lines between points that need not be evenly spaced.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// Their values at `x`, or beyond an end that end's value. All three have one real floating type.
// `knots` and `values` are vectors of one length, which is not 0, and the knots ascend.
Array piecewise_linear(const Array& x, const Array& knots, const Array& values);

}  // namespace kiln::ops
