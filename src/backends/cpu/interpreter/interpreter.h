// Runs a kernel one instruction at a time over a block of lanes, so that the cost of interpreting
// is shared by hundreds of elements and the work itself is done by vectorised loops.
#pragma once

#include "backends/cpu/interpreter/bytecode.h"

namespace kiln::cpu {

// Output is written past the caches when a launch moves more than they are likely to hold.
inline constexpr Index streaming_bytes = Index{32} << 20;

// Runs the groups from `first` up to `last` on the calling thread.
void interpret(const Bytecode& bytecode, const Launch& launch, Index first, Index last);

}  // namespace kiln::cpu
