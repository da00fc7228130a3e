// The derivative of a scan.
#pragma once

#include "ops/derivation.h"
#include "ops/reduce/scan.h"

namespace kiln::ops::traced {

// `x` has at least 32 bits, and is real if it is to be ordered.
Array cumulative(Combine combine, const Array& x, int axis, const Restarts& restarts);

}  // namespace kiln::ops::traced
