// The derivative of a join.
#pragma once

#include "ops/derivation.h"

namespace kiln::ops::traced {

Array join(std::span<const Array> parts, int axis);

}  // namespace kiln::ops::traced
