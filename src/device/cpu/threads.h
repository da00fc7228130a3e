// The pool of threads that runs kernels on the host.
#pragma once

#include <functional>

#include "base/shape.h"

namespace kiln::cpu {

// Counting the caller's.
int thread_count();

namespace detail {
void share(Index tasks, const std::function<void(Index)>& body);
}

// Runs body(0) to body(tasks - 1) in any order. A caller that finds the pool busy works alone.
template <class Body>
void run_in_parallel(Index tasks, const Body& body) {
  if (tasks == 1) body(0);
  if (tasks > 1) detail::share(tasks, std::cref(body));
}

}  // namespace kiln::cpu
