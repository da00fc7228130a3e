// Values between the elements of an array.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// `cubic` is the Hermite curve with twice the tangents of `spline`, which is Catmull and Rom's.
enum class Interpolation { nearest, lower, linear, cosine, cubic, spline };

struct Positions {
  int axis;
  Array along;  // Real floats, in elements.
};

// The positions have the rank of `x`. Along their own axes they set the result's extents, and along
// the others they stretch. Neighbours past an edge repeat it. Except for `nearest` and `lower`, `x`
// is floating, with the positions' precision.
Array interpolate(const Array& x, std::span<const Positions> positions, Interpolation method);

}  // namespace kiln::ops
