// Sets of real numbers, as ascending arrays of rank 1. Inputs are flattened. No NaN equals another.
// Each of these waits for the size of its result.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// The runs of equal elements in a sorted line, which may be complex.
struct Groups {
  Array values;
  Array firsts;  // Positions, of the type that was asked for.
};
Groups groups_of(const Array& sorted, DType type);
// `total` is the line's length.
Array sizes_of(const Groups& groups, Index total);
// For each element as it lay before sorting, the number of its group.
Array group_numbers(const Array& sorted, const Array& origins);

Array unique(const Array& x, bool is_sorted);
Array set_union(const Array& a, const Array& b);
// `are_sets` promises that neither has a number twice.
Array set_intersection(const Array& a, const Array& b, bool are_sets);

}  // namespace kiln::ops
