// The least time in which a device could do some work, from its measured speeds.
#pragma once

#include <optional>

#include "runtime/device.h"

namespace kiln {

// In nanoseconds: that of moving the bytes at the speed of a large copy, or of the arithmetic at
// the speed of a large matrix product, whichever is longer. Each speed is measured once, when it is
// first needed. Nothing if the work has no size, or the device has no room for measuring.
std::optional<double> roofline_time(Device& device, double bytes, double operations, DType type);

}  // namespace kiln
