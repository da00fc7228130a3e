// Runs the compiler's passes.
#pragma once

#include "compiler/plan.h"

namespace kiln {

// Compiles any kernel that the device does not have.
Prepared compile(std::vector<PlanNode> nodes, Sizes sizes, bool knows_alignment, Device& device);

}  // namespace kiln
