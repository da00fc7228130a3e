// Finds or makes the plan for a capture.
//
// An expression's first sizes get an exact plan. If it comes back with others, it gets a general
// plan, which serves a whole class of sizes. Sizes that have then done much work get an exact one.
#pragma once

#include "exec/capture.h"

namespace kiln {

// Sets `prepared`, and adds to `values` whatever the plan needs. The lock is the graph's, which is
// let go while compiling. If the work could be done without this plan, it `is_optional`. Then the
// result is false while its kernels are compiling, or if too many such plans have been made.
bool prepare(Capture& capture, bool is_optional, std::unique_lock<BriefMutex>& lock);

}  // namespace kiln
