// Runs the compiler's passes.
#pragma once

#include "compiler/plan.h"

namespace kiln {

// Compiles any kernel that the device does not have.
// The steps that have not been tuned get that one of the `tunings`.
Prepared compile(std::vector<PlanNode> nodes, Sizes sizes, bool knows_alignment, Device& device,
                 size_t tuning = 0);

}  // namespace kiln
