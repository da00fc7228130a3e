// The public instructions that only compute, in terms of the engine's own.
#pragma once

#include "ir/builder.h"
#include "kernels/listing.h"

namespace kiln::kernels {

constexpr bool is_arithmetic(kiln_op op) { return op >= KILN_OP_ADD && op < KILN_OP_LOAD; }

ir::Value compute(const Statement& statement, ir::Value a, ir::Value b, ir::Value c);

}  // namespace kiln::kernels
