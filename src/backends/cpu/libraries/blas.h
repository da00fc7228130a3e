// Matrix products through CBLAS.
#pragma once

#include "backends/cpu/libraries/blas_library.h"
#include "runtime/library_call.h"

namespace kiln::cpu {

// False if it cannot take this type or these sizes.
bool multiply_with(const BlasLibrary& blas, const Gemm& gemm);

}  // namespace kiln::cpu
