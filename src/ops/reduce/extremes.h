// The least and the greatest real number, where a NaN counts as both. The axes must not be empty.
#pragma once

#include "ops/reduce/reduce.h"
#include "ops/reduce/scan.h"

namespace kiln::ops {

// The gradient goes to the first such element.
Array extreme_or_nan(Extreme which, const Array& x, AxisSet axes);

// As `cumulative`, with any combiner. The axis may be empty.
Array cumulative_or_nan(Combine combine, const Array& x, int axis, const Restarts& restarts);

// Of the first such element along the axis. It is unsigned.
Array position_of_first(Extreme which, const Array& x, int axis);

}  // namespace kiln::ops
