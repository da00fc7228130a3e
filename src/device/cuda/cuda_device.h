// NVIDIA GPUs, through the driver API and NVRTC.
#pragma once

#include <vector>

#include "device/device.h"

namespace kiln::cuda {

// Fails with the cause if there is no driver, no compiler or no device.
std::vector<std::unique_ptr<Device>> open_devices();

}  // namespace kiln::cuda
