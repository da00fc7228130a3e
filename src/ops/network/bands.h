// Works out a mask that is made of positions and constants, such as a triangle, without a kernel.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// Each element whose key's position less its query's is `first` or more, up to the next run's.
struct DiagonalRun {
  Index first;
  double value;
};

// In order, each with another value than the last. Nothing unless that can be shown, and there are
// few. The mask has its keys along axis 0 or 1, and its queries along the other, or stretches so.
std::optional<std::vector<DiagonalRun>> diagonal_runs(const Array& mask, int key_axis, Index keys,
                                                      Index queries);

// The value of an array that is the same everywhere, if no gradient passes through it.
std::optional<double> uniform_value(const Array& x);

}  // namespace kiln::ops
