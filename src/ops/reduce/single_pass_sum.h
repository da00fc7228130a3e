// Running sums of long lines that read them only once.
#pragma once

#include <optional>

#include "exec/primitives.h"

namespace kiln::ops {

// The lines lie end to end, and hold real numbers of 4 or 8 bytes. Nothing if the device or their
// length does not suit.
std::optional<Array> single_pass_sum(const Array& x, Index length);

}  // namespace kiln::ops
