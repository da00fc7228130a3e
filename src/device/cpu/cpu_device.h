// The host as a device: kernels run on the block interpreter, across a pool of threads.
#pragma once

#include "device/device.h"

namespace kiln::cpu {

std::unique_ptr<Device> open_device();

}  // namespace kiln::cpu
