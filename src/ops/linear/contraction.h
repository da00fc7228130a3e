// Products of arrays of any rank. The operands have one type, and suit each other.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// The axes from 2 on.
Shape batches_of(const Shape& matrices);

// Of stacks of matrices whose batches stretch to each other. An operand of rank 1 is a row on the
// left and a column on the right, and the result lacks that axis. `type` is as for `matmul`.
Array stacked_product(const Array& lhs, const Array& rhs, std::optional<DType> type = {});

// The sum of products over pairs of axes. The result has the other axes of `lhs`, and then those of
// `rhs`.
Array contract(const Array& lhs, const Indices& lhs_axes, const Array& rhs,
               const Indices& rhs_axes);

}  // namespace kiln::ops
