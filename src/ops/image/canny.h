// Canny's edge detector. Each image of a stack gets thresholds of its own.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// How steep each pixel is, or 0 unless it is steeper than both its neighbours along the slope.
// Steepness is the length of the slope or, if `is_fast`, the sum of its parts.
Array ridges(const Array& images, bool is_fast);

// For each image, the value that best divides its ridges in two, by Otsu's measure.
Array otsu_threshold(const Array& ridges);

// The b8 pixels of at least `low` that are connected to one of at least `high`. Both stretch.
Array trace_edges(const Array& ridges, const Array& low, const Array& high);

}  // namespace kiln::ops
