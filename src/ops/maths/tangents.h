// The derivatives of the kernel language's arithmetic and functions.
#pragma once

#include "ir/builder.h"

namespace kiln::ops {

// A value, and how fast it changes. A tangent that does not exist is 0.
struct Dual {
  ir::Value value;
  ir::Value tangent;
  bool is_masked = false;  // Where the tangent is 0, a choice may have left it out.
};

// Of two tangents, either of which may be absent.
ir::Value sum_of(ir::Value a, ir::Value b);
ir::Value either(ir::Value condition, ir::Value chosen, ir::Value otherwise);

// `part`, which is a multiple of `factor`, with 0 for 0 times an infinity or a NaN.
ir::Value guarded(ir::Value factor, ir::Value part);

// The tangent of `result`, which is `op` on floats. At least one operand has a tangent.
ir::Value tangent_of(ir::Op op, const Dual& a, const Dual& b, ir::Value result);

}  // namespace kiln::ops
