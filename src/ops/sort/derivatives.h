// The derivatives of sorts and medians.
#pragma once

#include "ops/derivation.h"
#include "ops/sort/sort.h"

namespace kiln::ops::traced {

Sorted sort_with_origins(const Array& x, int axis, Order order);
Array median(const Array& x, int axis, DType type);

}  // namespace kiln::ops::traced
