// NVIDIA GPUs, through the driver API and NVRTC.
#pragma once

#include <vector>

#include "runtime/device.h"

namespace kiln::cuda {

// Adds to `skipped` each GPU that is no good. Fails with the cause if none is left.
Devices open_devices(std::vector<std::string>& skipped);

}  // namespace kiln::cuda
