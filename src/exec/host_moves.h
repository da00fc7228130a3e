// Moves of a few elements in host memory, which are over before a kernel would have been found.
#pragma once

#include "exec/primitives.h"

namespace kiln {

// Nothing stands in the way of the write, and the queue is empty. False if it needs a kernel.
bool copy_at_once(Storage& storage, const Window& place, const Array& source);

// The elements of a vector at these positions, which count from the end if they are negative.
// Nothing if it needs a kernel, or a position is outside.
std::optional<Array> gather_at_once(const Array& x, const Array& positions);

}  // namespace kiln
