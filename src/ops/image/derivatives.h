// The derivatives of cutting patches out and of putting them back, which are each other's adjoint.
#pragma once

#include "ops/derivation.h"
#include "ops/image/patches.h"
#include "ops/image/smoothing.h"

namespace kiln::ops::traced {

Array unwrap(const Array& images, const Patches& patches);
Array wrap(const Array& columns, const std::array<Index, 2>& extents, const Patches& patches);

Array bilateral(const Array& x, DType type, Index radius, double spatial_sigma, double value_sigma);
// The step in ordinary operations. `scale` multiplies the square of each slope.
Array diffuse(const Array& x, const Array& scale, const Diffusion& diffusion);

}  // namespace kiln::ops::traced
