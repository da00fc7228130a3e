// Prints a kernel as OpenCL C 1.1. Only f64 needs an extension.
#pragma once

#include "ir/kernel.h"

namespace kiln::opencl {

// If it `spills`, the scalars are not parameters. They come in a last buffer of 64-bit words, one
// for each of the kernel's parameters.
std::string source_of(const ir::Kernel& kernel, bool spills);

}  // namespace kiln::opencl
