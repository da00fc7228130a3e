// The host as a device: kernels run on the block interpreter, across a pool of threads.
#pragma once

#include "runtime/device.h"

namespace kiln::cpu {

Devices open_devices(std::vector<std::string>& skipped);

}  // namespace kiln::cpu
