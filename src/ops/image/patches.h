// Cutting images into patches, and putting them together again.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// Along one of the first two axes.
struct Patching {
  Index window, stride, padding;

  Index count(Index extent) const { return (extent + 2 * padding - window) / stride + 1; }
};
using Patches = std::array<Patching, 2>;

// Each patch becomes a column. Both pixels and patches run along axis 0 first.
Array unwrap(const Array& images, const Patches& patches);

// The reverse, in which patches that overlap are added.
Array wrap(const Array& columns, const std::array<Index, 2>& extents, const Patches& patches);

}  // namespace kiln::ops
