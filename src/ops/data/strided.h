// Reading and writing any window of a flattened array, as NumPy's views do.
#pragma once

#include "exec/update.h"

namespace kiln::ops {

// The offset of each element.
Array offsets_in(Device& device, DType type, const Window& part);

// The window is not empty, and lies inside the array.
Array read_window(const Array& x, const Window& part);
// It shows no element twice. `values` has the target's type, and stretches to it.
void write_window(Array& target, const Window& part, const Array& values);

}  // namespace kiln::ops
