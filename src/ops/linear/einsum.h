// Sums of products over labelled axes. Each pair of operands becomes a batch of matrix products, or
// else a sum that fuses with its neighbours.
#pragma once

#include "exec/primitives.h"
#include "ops/linear/subscripts.h"

namespace kiln::ops {

// Each step takes the operands at these places out of the list, and puts their product at its end.
using ContractionPath = std::vector<std::vector<int>>;

// The operands have one type, and a label for each axis, from axis 0 on. A label that one operand
// repeats picks its diagonal, and one that the result lacks is summed over. An extent of 1
// stretches to that of another operand. Whatever the path leaves is multiplied in a greedy order.
Array einsum(const Subscripts& subscripts, std::span<const Array> operands,
             const ContractionPath& path = {});

}  // namespace kiln::ops
