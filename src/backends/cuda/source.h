// Prints a kernel as CUDA C++ that includes no header.
#pragma once

#include "ir/kernel.h"

namespace kiln::cuda {

// Defines Kiln's names for types.
extern const char* const types_prelude;

std::string source_of(const ir::Kernel& kernel);

}  // namespace kiln::cuda
