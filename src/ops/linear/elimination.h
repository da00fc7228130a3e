// Solves many small square systems side by side, one in each thread, with partial pivoting.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// Whether that is quicker than taking them one by one.
bool suits_elimination(const Array& a);
// The operands have four axes and the same batches.
Array eliminate(const Array& a, const Array& b);

}  // namespace kiln::ops
