// Any OpenCL device from version 1.1 on.
#pragma once

#include "device/device.h"

namespace kiln::opencl {

// GPUs come first. Adds to `skipped` each driver, platform or device that is no good.
Devices open_devices(std::vector<std::string>& skipped);

}  // namespace kiln::opencl
