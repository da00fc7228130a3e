// The public instructions that only compute, in terms of the engine's own.
#pragma once

#include "api/c/kernels/listing.h"
#include "ir/builder.h"

namespace kiln::api {

constexpr bool is_arithmetic(kiln_op op) { return op >= KILN_OP_ADD && op < KILN_OP_LOAD; }

ir::Value compute(const Statement& statement, ir::Value a, ir::Value b, ir::Value c);

}  // namespace kiln::api
