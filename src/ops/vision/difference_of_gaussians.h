// A band-pass filter: one blur of an image less another.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// Each blur has a side of twice its radius plus 1, and a deviation of a quarter of that. Axes past
// the second are batches.
Array difference_of_gaussians(const Array& x, Index first_radius, Index second_radius);

}  // namespace kiln::ops
