// Orders a CUDA device's work with that of other libraries' streams.
#pragma once

#include "runtime/device.h"

namespace kiln::cuda {

// What is put on `stream` from now on waits for the device's work so far. The host does not wait.
void make_stream_follow(Device& device, void* stream);

// Waits for every stream of the device, whoever made it.
void wait_for_all_streams(Device& device);

}  // namespace kiln::cuda
