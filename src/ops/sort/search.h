// Binary search.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// For each of `wanted`, how many elements of the ascending line come before it, as s64. Both have
// one real type, and NaN comes last.
Array count_before(const Array& line, const Array& wanted, bool counts_equals);

}  // namespace kiln::ops
