// Sorting on the host's threads, with Highway's VQSort if it is installed.
#pragma once

#include "runtime/device.h"

namespace kiln::cpu {

void open_highway();
void sort_lines(Device& device, const Sort& sort);

}  // namespace kiln::cpu
