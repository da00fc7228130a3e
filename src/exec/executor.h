// Captures arrays, finds their plan and launches it.
#pragma once

#include "exec/primitives.h"

namespace kiln {

struct Execution {
  const char* reason;  // For KILN_DEBUG=2.
  bool are_queued_stores = false;
  bool is_optional = false;       // The arrays could also be evaluated one at a time.
  bool keeps_only_these = false;  // Whatever else it stores is freed as soon as it can be.
  bool only_plans = false;        // So calls need not have run.
};

// Evaluates as many of the arrays as fit one capture, and gives their number. That is 0 only if it
// is optional, and no plan is ready.
size_t execute(std::span<const Array> arrays, const Execution& how);

}  // namespace kiln
