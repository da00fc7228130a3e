// Wraps a kernel that starts from a matrix product in the loop of product.cu.
#pragma once

#include "backends/cuda/function.h"
#include "ir/kernel.h"

namespace kiln::cuda::hopper {

// What stands between the types' definitions and the kernel's instructions, and what follows them.
std::string product_opening(const ir::Kernel& kernel, const std::string& parameters);
inline constexpr const char* product_closing = ");\n}\n";

Signature product_signature(const ir::Kernel& kernel, int processors);

}  // namespace kiln::cuda::hopper
