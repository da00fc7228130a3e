// Threads for work that nobody is waiting for yet, such as compiling.
#pragma once

#include <functional>

namespace kiln {

// Jobs start in order, as many at once as there are processors, and must not throw. One that has
// not finished at a fork never does in the child. If no thread can be had, the caller runs it.
void run_in_background(std::function<void()> job);

}  // namespace kiln
