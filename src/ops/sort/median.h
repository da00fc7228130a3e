// The middle of each line, and its other quantiles.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// Of real numbers, which are not empty. The result has the floating `type`. Two middle numbers are
// averaged, and a line with a NaN gives NaN.
Array median(const Array& x, int axis, DType type);

// What a quantile is where it falls between two elements. `nearest` rounds a half to an even rank.
enum class Between { linear, lower, higher, nearest, midpoint };

// The same for fractions from 0 to 1, which take the place of the axis. `type` is f32 or f64.
Array quantiles(const Array& x, int axis, std::span<const double> fractions, Between between,
                DType type);

}  // namespace kiln::ops
