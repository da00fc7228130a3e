// ArrayFire's rules for the four operators, when an operand is sparse.
#pragma once

#include "af/defines.h"

namespace kiln::api {

enum class Arithmetic { add, subtract, multiply, divide };
// At least one operand is sparse.
af_array sparse_arithmetic(Arithmetic operation, af_array lhs, af_array rhs);

}  // namespace kiln::api
