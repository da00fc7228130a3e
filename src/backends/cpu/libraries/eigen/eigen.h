// Factorisations for machines without LAPACK. They have its layouts and give its statuses.
#pragma once

#include "runtime/library_call.h"

namespace kiln::cpu {

int run_with_eigen(const Algebra& work, Index batch);

}  // namespace kiln::cpu
