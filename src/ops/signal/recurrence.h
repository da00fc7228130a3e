// Recursive filters.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// Solves a[0] y[n] + a[1] y[n - 1] + … = b[0] x[n] + b[1] x[n - 1] + … along axis 0, from zeros.
// The operands are floats of one type with at least 32 bits. The other axes stretch, and `a` has
// one line or those of `b`.
Array iir_filter(const Array& x, const Array& b, const Array& a);

// The same with x[n] alone on the right. `a` has one line or as many as `x`.
Array recurrence(const Array& x, const Array& a);

}  // namespace kiln::ops
