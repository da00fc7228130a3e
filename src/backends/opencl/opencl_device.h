// Any OpenCL device from version 1.1 on.
#pragma once

#include "runtime/device.h"

namespace kiln::opencl {

// How the records of its loader and drivers are named.
inline constexpr const char* purpose_prefix = "the OpenCL";

// GPUs come first. Adds to `skipped` each driver, platform or device that is no good.
Devices open_devices(std::vector<std::string>& skipped);

// One that works in the user's context, and in their queue unless that is null.
std::unique_ptr<Device> device_over(const NativeHandles& handles);

}  // namespace kiln::opencl
