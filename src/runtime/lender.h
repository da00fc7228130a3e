// Memory that arrays use while another library goes on owning it.
#pragma once

#include "runtime/memory_manager.h"

namespace kiln {

// It stands for the owner, so it neither gives memory out nor frees any. Given to
// `Pool::set_manager`, it takes the buffers of a user's manager where they lie, and the free lists
// serve new ones.
MemoryManager& lender();

}  // namespace kiln
