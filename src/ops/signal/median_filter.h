// The median of a window round each element of the first two axes.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// Of real numbers, with NaN as the greatest. A window starts half its size before its element.
// Outside there are zeros, or else a reflection that does not repeat the edge. Two middle numbers
// are averaged.
Array median_filter(const Array& x, Index height, Index width, bool reflects);

}  // namespace kiln::ops
