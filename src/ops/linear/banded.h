// Solves square systems whose matrices are 0 outside a band, with partial pivoting.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// How many diagonals lie below the main one, and how many above.
struct Band {
  Index lower, upper;

  Index width() const { return lower + 1 + upper; }
};

// Each column of `diagonals` is one of the matrix's, from the highest down, and each element stays
// at the position of its own column: A(i, j) is at (j, upper + i - j). Both operands have three
// axes, one floating type and some elements. `diagonals` has one batch, or those of `b`. A singular
// matrix gives infinities or NaN.
Array solve_banded(const Array& diagonals, Band band, const Array& b);

}  // namespace kiln::ops
