// Matrix products through CLBlast, which is opened at first use.
#pragma once

#include "backends/opencl/api.h"
#include "runtime/library_call.h"

namespace kiln::opencl {

void open_clblast();
// False if CLBlast is missing, or Kiln's own kernel should do this product.
bool multiply_with_clblast(const Gemm& gemm, cl_command_queue queue);

}  // namespace kiln::opencl
