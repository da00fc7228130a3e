// Conversions of bf16 and the 8-bit floats, in instructions that every back end has.
#pragma once

#include "ir/builder.h"

namespace kiln::ir {

Value widen_to_f32(Value narrow);
// Of a wider number. Going on to a narrow float then gives what one rounding would have.
Value round_to_odd_f32(Value wide);
// To the nearest, ties to even. What is too large becomes infinite, or NaN if the type cannot.
Value round_to_float8(Value f32, DType type);

}  // namespace kiln::ir
