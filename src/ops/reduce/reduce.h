// Reductions. Reduced axes keep an extent of 1.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// These two give at least 32 bits.
Array sum(const Array& x, AxisSet axes);
Array product(const Array& x, AxisSet axes);

Array all(const Array& x, AxisSet axes);
Array any(const Array& x, AxisSet axes);

// These pass over NaN and order complex numbers by magnitude. The axes must not be empty.
enum class Extreme { least, greatest };
Array extreme(Extreme which, const Array& x, AxisSet axes);

struct Located {
  Array value;
  Array position;
};
// The position is along `axis`, and has the given unsigned type. Of equal elements, the last least
// or the first greatest is found.
Located locate(Extreme which, const Array& x, int axis, DType position_type);

// The same among only the first elements of each line. Positions have the type of `lengths`.
Located locate_among_first(Extreme which, const Array& x, int axis, const Array& lengths);

}  // namespace kiln::ops
