// Running sums of one long line that read it only once.
#pragma once

#include <optional>

#include "exec/primitives.h"

namespace kiln::ops {

// `line` is a vector of real numbers of 4 or 8 bytes. Nothing if the device or the length does not
// suit.
std::optional<Array> single_pass_sum(const Array& line);

}  // namespace kiln::ops
