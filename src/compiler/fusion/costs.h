// Estimates each node's code and time, and finds how it lies in memory.
#pragma once

#include "compiler/expression.h"

namespace kiln {

struct Cost {
  int code = 0;  // Instructions.
  int time = 0;  // In simple instructions.
  bool loops = false;
};

Cost cost_of(const Formula& formula, std::span<const DType> operand_types, DType result);

void estimate_costs(Expression& expression);
// Counts as loads the nodes that a plan has chosen to store.
void discount_stored(Expression& expression, std::span<const int> stored_by);

}  // namespace kiln
