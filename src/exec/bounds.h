// Keeps laziness from costing more than it saves, by evaluating arrays that nobody has asked for.
#pragma once

#include "graph/array.h"

namespace kiln {

// Weighs a new node, and evaluates parts of its expression until that is within its limit. `most`
// is one more than its inputs weigh together.
void bound_growth(const NodeRef& node, int most);

// Whether a few more steps on these arrays might do so. Some may be null.
bool is_near_node_limit(std::initializer_list<const Array*> arrays);

// Evaluates about half of an expression that is too much for a kernel.
void halve(const NodeRef& node);

// Evaluates what a program would expect of this array once the device is idle. That leaves out
// broadcasts, and whatever grows past the room that there is.
void evaluate_owed_work(const NodeRef& node, const char* reason);

// Whether work that nothing has used would vanish with this reference, which is the caller's own.
bool would_drop_work(const NodeRef& node);

}  // namespace kiln
