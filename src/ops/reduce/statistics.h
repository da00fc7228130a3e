// Moments of floats, worked out in at least 32 bits and given in that type.
#pragma once

#include "graph/array.h"

namespace kiln::ops {

Array mean(const Array& x, AxisSet axes);

// The squared distances from the mean, divided by their number less `correction`. Complex
// distances are squared as they are, without a conjugate.
Array variance(const Array& x, AxisSet axes, int correction);

}  // namespace kiln::ops
