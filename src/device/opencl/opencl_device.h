// Any OpenCL device from version 1.1 on.
#pragma once

#include "device/device.h"

namespace kiln::opencl {

// How the records of its loader and drivers are named.
inline constexpr const char* purpose_prefix = "the OpenCL";

// GPUs come first. Adds to `skipped` each driver, platform or device that is no good.
Devices open_devices(std::vector<std::string>& skipped);

}  // namespace kiln::opencl
