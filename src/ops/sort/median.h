// The middle of each line, found by selection.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// Of real numbers, which are not empty. The result has the floating `type`. Two middle numbers are
// averaged, and a line with a NaN gives NaN.
Array median(const Array& x, int axis, DType type);

}  // namespace kiln::ops
