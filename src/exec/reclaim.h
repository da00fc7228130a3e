// Frees the memory that only small results keep alive: a pending sum keeps its input, and a slice
// its whole buffer. They get memory of their own.
#pragma once

#include "exec/primitives.h"

namespace kiln {

// Does that if the memory in use, with this much more, has grown enough to pay for the search.
void bound_memory(Device& device, Index incoming_bytes);

// Does it now, and gives back the cached memory too.
void release_memory(Device& device);

// If there is no room, it frees all that it can and tries again.
std::shared_ptr<Storage> new_storage(Device& device, DType type, Index count);

// Moves an evaluated view to a copy of its elements.
void detach(const Array& view, const char* reason);

}  // namespace kiln
