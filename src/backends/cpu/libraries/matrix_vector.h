// Products with one row or a few columns. Memory bounds them, so plain loops on Kiln's own threads
// do as well as a library, and start far sooner.
#pragma once

#include "runtime/library_call.h"

namespace kiln::cpu {

// False unless it is such a product, of real numbers.
bool multiply_by_vector(const Gemm& gemm);

}  // namespace kiln::cpu
