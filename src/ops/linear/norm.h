// Norms of floats. No power on the way overflows or vanishes unless the result does.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// The p-norms along `axes`, which keep an extent of 1. They are lazy, and have at least 32 bits.
// The gradient of a norm of 0 is 0.
Array norms(const Array& x, AxisSet axes, double p);

// The q-norm of the p-norms along `axes`. Either may be infinite. It waits for the result.
double norm(const Array& x, AxisSet axes, double p, double q);
double norm(const Array& x, double p = 2);

}  // namespace kiln::ops
