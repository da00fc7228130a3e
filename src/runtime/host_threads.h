// The pool of threads that runs kernels on the host.
#pragma once

#include <functional>
#include <utility>

#include "base/shape.h"

namespace kiln::cpu {

// Counting the caller's.
int thread_count();

// Room for the kernel that this thread is running. It starts on a cache line.
std::byte* thread_scratch(size_t bytes);

void copy_in_parallel(void* to, const void* from, size_t bytes);

namespace detail {
void share(Index tasks, const std::function<void(Index)>& body);
}

// Runs body(0) to body(tasks - 1) in any order. A caller that finds the pool busy works alone.
template <class Body>
void run_in_parallel(Index tasks, const Body& body) {
  if (tasks == 1) body(0);
  if (tasks > 1) detail::share(tasks, std::cref(body));
}

// Runs body(first, last) over 0 to `count`, in ranges of at least about `grain`.
template <class Body>
void run_in_ranges(Index count, Index grain, const Body& body) {
  constexpr Index tasks_per_thread = 16;
  const Index tasks =
      std::clamp<Index>(count / std::max<Index>(grain, 1), 1, thread_count() * tasks_per_thread);
  run_in_parallel(tasks,
                  [&](Index task) { body(count * task / tasks, count * (task + 1) / tasks); });
}

}  // namespace kiln::cpu
