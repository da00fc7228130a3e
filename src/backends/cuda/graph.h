// A run of launches as a CUDA graph, which the driver submits and the GPU starts sooner.
#pragma once

#include "backends/cuda/driver.h"
#include "runtime/repeats.h"

namespace kiln::cuda {

// Null if the driver cannot. The context is current for this and for each replay.
std::unique_ptr<Recording> record_graph(const Runtime& runtime, void* stream, Commands launches);

}  // namespace kiln::cuda
