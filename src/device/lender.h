// Memory that arrays use while another library goes on owning it.
#pragma once

#include "device/memory_manager.h"

namespace kiln {

// It stands for the owner, so it neither gives memory out nor frees any.
MemoryManager& lender();

}  // namespace kiln
