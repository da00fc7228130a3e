// Plain loops for work whose rows are uneven or whose steps depend on each other, at which the
// interpreter is slow.
#pragma once

#include "runtime/library_call.h"

namespace kiln::cpu {

void multiply_sparse(const SparseProduct& product);
void run_recurrence(const Recurrence& recurrence);

}  // namespace kiln::cpu
