// Products of real matrices, on Kiln's own threads, in Goto's manner: a block of the left factor is
// packed to stay in the second cache, and a few columns of the right one stay in the first.
#pragma once

#include "runtime/library_call.h"

namespace kiln::cpu {

// Whether these loops, and those for a vector, take its types.
bool has_product_loops(const Gemm& gemm);

// False if they are complex. The order of each sum depends on the shapes alone.
bool multiply_matrices(const Gemm& gemm);

}  // namespace kiln::cpu
