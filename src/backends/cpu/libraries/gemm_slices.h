// Cuts a long matrix product into parts, so that it can be interrupted between them.
#pragma once

#include <functional>

#include "runtime/library_call.h"

namespace kiln::cpu {

// False if `multiply` declines a part.
bool multiply_in_slices(const Gemm& gemm, const std::function<bool(const Gemm&)>& multiply);

}  // namespace kiln::cpu
