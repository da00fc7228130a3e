// The portable sort: each group sorts a tile in its own memory, and then runs are merged in pairs.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

struct SortedKeys {
  Array keys;
  Array origins;  // The u32 position that each had in its line; empty unless asked for.
};

// Stable, along axis 0 of u32 or u64 keys. The input is left as it is.
SortedKeys merge_sort(const Array& keys, bool wants_origins);

}  // namespace kiln::ops
