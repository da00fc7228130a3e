// Gives each reduction and scan its iteration space. A long reduction with little else to run in
// parallel becomes two, of which the first totals chunks.
#pragma once

#include "compiler/expression.h"

namespace kiln {

void split_reductions(Expression& expression);

}  // namespace kiln
