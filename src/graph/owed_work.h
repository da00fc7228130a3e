// Finds the results that a wait for the device must finish. node.cpp has the list that it walks.
#pragma once

#include "graph/node.h"

namespace kiln {

// The held nodes that owe work, newest first. The graph must be locked.
std::vector<NodeRef> nodes_that_owe_work(const Device& device);

}  // namespace kiln
