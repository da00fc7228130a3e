// The median, or another rank, of the elements near each one.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// Of real numbers, with NaN as the greatest. A window lies in the first two axes, and starts half
// its size before its element. Outside there are zeros, or else a reflection that does not repeat
// the edge. Two middle numbers are averaged.
Array median_filter(const Array& x, Index height, Index width, bool reflects);

// For each of the first `count` flat positions of `x`, the element that would be at `rank` if those
// at the integer `offsets` from it were sorted. The others are not set. NaN is the greatest.
Array rank_filter(const Array& x, const Array& offsets, Index rank, Index count);

}  // namespace kiln::ops
