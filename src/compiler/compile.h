// Runs the compiler's passes.
#pragma once

#include "compiler/fusion/fusion.h"
#include "compiler/plan.h"

namespace kiln {

// The passes up to the planner's.
Fusion plan_groups(Expression& expression);

// The nodes that a group computes, inputs first. It loads whatever else they read.
std::vector<int> nodes_computed_by(const Expression& expression, const Fusion& fusion, int group);

// Compiles any kernel that the device does not have.
// The steps that have not been tuned get that one of the `tunings`.
Prepared compile(std::vector<PlanNode> nodes, Sizes sizes, bool knows_alignment, Device& device,
                 size_t tuning = 0);

}  // namespace kiln
