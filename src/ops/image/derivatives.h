// The derivatives of cutting patches out and of putting them back, which are each other's adjoint.
#pragma once

#include "ops/derivation.h"
#include "ops/image/patches.h"

namespace kiln::ops::traced {

Array unwrap(const Array& images, const Patches& patches);
Array wrap(const Array& columns, const std::array<Index, 2>& extents, const Patches& patches);

}  // namespace kiln::ops::traced
