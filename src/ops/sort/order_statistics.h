// The elements that a sort would put at some ranks, found by selection if the ranks are few. The
// numbers are real and not empty, and NaN comes last.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// One lazy array for each rank, with an extent of 1 along the axis. The ranks ascend strictly, and
// no gradient passes.
std::vector<Array> select_ranks(const Array& x, int axis, std::span<const Index> ranks);

// The ranks take the place of the axis, and may be any.
Array order_statistics(const Array& x, int axis, std::span<const Index> ranks);

// Each line in an order that agrees with the sorted one at these ranks, which ascend strictly.
// Nothing before one of them is greater than it, and nothing after it is less.
Array partition(const Array& x, int axis, std::span<const Index> ranks);
// The u32 positions that the elements had, for such an order.
Array partition_origins(const Array& x, int axis, std::span<const Index> ranks);

}  // namespace kiln::ops
