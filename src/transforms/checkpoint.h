// Trades time for memory: what gradients need of a function is computed again (exec/segment.h).
#pragma once

#include "transforms/reverse.h"

namespace kiln::transforms {

// Calls the function once, and gives its results.
Arrays checkpoint(const std::function<Arrays()>& function);

}  // namespace kiln::transforms
