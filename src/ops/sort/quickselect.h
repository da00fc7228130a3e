// Selection by a plain loop, for keys in the host's memory.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// Moves the keys of each line, along axis 0, until those at the ascending ranks are where a sort
// would put them. Any u32 `origins` move with them. Nothing else may hold either array.
void quickselect(const Array& keys, const std::optional<Array>& origins,
                 std::span<const Index> ranks);

}  // namespace kiln::ops
