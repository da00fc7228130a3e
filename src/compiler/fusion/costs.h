// Estimates each node's code and time, and finds how it lies in memory.
#pragma once

#include "compiler/expression.h"

namespace kiln {

void estimate_costs(Expression& expression);

}  // namespace kiln
