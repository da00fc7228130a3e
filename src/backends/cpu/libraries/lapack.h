// Factorisations on the host: by LAPACK if it is installed, or else by Eigen.
#pragma once

#include "runtime/library_call.h"

namespace kiln::cpu {

void factorize(const Algebra& work);

}  // namespace kiln::cpu
