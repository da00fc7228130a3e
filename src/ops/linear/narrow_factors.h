// Finds the narrow array in memory of which a factor is a lazy conversion, as quantised weights
// are. A CPU's product then converts it as it loads.
#pragma once

#include "ops/linear/matmul.h"

namespace kiln::ops {

struct NarrowFactor {
  Array array;  // It has the factor's shape, and the factor's type holds all its values.
  // What the factor has been multiplied by since. It is the same all along the depth.
  std::optional<Array> scale;
};

std::optional<NarrowFactor> narrow_source(const Array& factor, int depth_axis);

}  // namespace kiln::ops
