// A short element-wise expression over a few elements in host memory, which is over before its plan
// would have been found. It runs node by node through the interpreter's loops, with a kernel's
// bits.
#pragma once

#include "exec/primitives.h"

namespace kiln {

// It reads all before it writes, and needs the graph's lock. False if it needs a kernel.
bool map_at_once(Node& values, Storage& storage, const Window& place);
// The same into new memory, which becomes the array's.
bool evaluate_at_once(const Array& x);

}  // namespace kiln
