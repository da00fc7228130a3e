// One axis of the exact Euclidean distance transform.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

struct Nearest {
  Array squares;
  Array positions;  // s32
};

// For each i along the axis, the least of squares[j] + (spacing (i - j))^2, and the j that gives
// it. The squares are f32 or f64, and infinite where nothing is near yet.
Nearest nearest_along(const Array& squares, int axis, double spacing);

}  // namespace kiln::ops
