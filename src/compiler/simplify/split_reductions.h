// Gives each reduction and scan its iteration space. A long reduction with little else to run in
// parallel becomes two, of which the first totals chunks.
#pragma once

#include "compiler/expression.h"

namespace kiln {

// It depends on nothing else, since the order of a sum follows from it.
IterationSpace space_of(const Shape& input, AxisSet axes, int fast_axis, const Operation& operation,
                        DType type, TargetKind target_kind);

void split_reductions(Expression& expression);

}  // namespace kiln
