// The elements that a mask picks, left where they lie. Element-wise work on them, their totals and
// writing them back through the same mask then need no count, and so no wait.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

struct Masked {
  Array values;    // Whatever lies outside the mask means nothing.
  Array mask;      // Of b8, with the same rank. It stretches along the inner axes alone.
  int inner_axes;  // The first ones, which are picked whole.
};

// `mask` has the shape of the last axes of `x`, which is not empty.
Masked masked(const Array& x, const Array& mask);

// The picked ones in order, along one axis after the inner ones. It waits for their number.
Array compacted(const Masked& x);

// `otherwise` stretches to the values.
Array filled_with(const Masked& x, const Array& otherwise);
// Of floats, over every axis.
Array mean_of(const Masked& x);

}  // namespace kiln::ops
