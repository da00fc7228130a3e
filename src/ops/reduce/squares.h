// Sums of squares that neither overflow nor vanish, in one pass. They take floats of at least 32
// bits, real or complex.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// The total of the squared magnitudes of `x * scale`. The scale is a power of two, and 1 for
// ordinary data. Neither has a derivative.
struct Squares {
  Array total;
  Array scale;
};
Squares sum_of_squares(const Array& x, AxisSet axes);

// The Euclidean norm. Its gradient at 0 is 0.
Array root_of_squares(const Array& x, AxisSet axes);

}  // namespace kiln::ops
