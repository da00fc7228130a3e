#pragma once

#include <sys/types.h>

namespace kiln {

// Like fork, but it waits for each ForksDelayed before any handler runs. One that a library has
// only just registered would otherwise come first.
pid_t fork_when_safe();

}  // namespace kiln
