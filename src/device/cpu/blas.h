// Matrix products by the host's OpenBLAS, opened when first needed.
#pragma once

#include "device/device.h"

namespace kiln::cpu {

// False if there is no such library or it cannot take this product.
bool multiply_with_blas(const Gemm& gemm);

}  // namespace kiln::cpu
