// Keeps laziness from costing more than it saves, by evaluating arrays that nobody has asked for.
#pragma once

#include "graph/node.h"

namespace kiln {

bool exceeds_node_limit(const Device& device, int weight);

// Evaluates parts of a new node's expression until it is within the limit.
void bound_growth(const NodeRef& node);

// Evaluates what a program would expect of this array once the device is idle. That leaves out
// broadcasts, and whatever grows past the room that there is.
void evaluate_owed_work(const NodeRef& node, const char* reason);

// Whether work that nothing has used would vanish with this reference, which is the caller's own.
bool would_drop_work(const NodeRef& node);

}  // namespace kiln
