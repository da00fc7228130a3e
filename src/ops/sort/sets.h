// Sets of real numbers, as ascending arrays of rank 1. Inputs are flattened. No NaN equals another.
// Each of these waits for the size of its result.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

Array unique(const Array& x, bool is_sorted);
Array set_union(const Array& a, const Array& b);
// `are_sets` promises that neither has a number twice.
Array set_intersection(const Array& a, const Array& b, bool are_sets);

}  // namespace kiln::ops
