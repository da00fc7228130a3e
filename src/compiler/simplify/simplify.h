// Shares common subexpressions, and moves the reshapes that only add or drop axes of extent 1 past
// the maps that follow a reduction, so that those can join its kernel.
#pragma once

#include "compiler/expression.h"

namespace kiln {

void simplify(Expression& expression);

}  // namespace kiln
