// Index arrays that count from the end where they are negative, and must lie inside their axis.
#pragma once

#include <functional>

#include "exec/primitives.h"

namespace kiln::ops {

struct Positions {
  Array inside;  // Signed, and not negative.
  // If the check may still be to come, these are 0 for the strays. A write must depend on them.
  std::optional<Array> verdicts;
};

// `refuse` throws for a stray index. On a GPU that happens at the next wait, unless the host has
// seen the indices. Those that have passed are not checked again while they stay the same.
Positions checked_positions(const Array& indices, Index extent,
                            const std::function<void(const Scalar&)>& refuse);

// An array of integers has just been uploaded from these, so no check of it need wait.
void note_indices(const Array& uploaded, const void* elements);

}  // namespace kiln::ops
