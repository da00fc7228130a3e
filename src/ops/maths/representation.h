// Element-wise operations on how numbers are stored: their exponents, bits and factors.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// On real floats. It rounds once. The exponent is of any integer type.
Array times_power_of_two(const Array& x, const Array& exponent);
// The s32 exponent that leaves a fraction from 0.5 up to 1. It is 0 for 0, infinities and NaN.
Array binary_exponent(const Array& x);
// On floats. It is exact for whole numbers, and otherwise within 2 ulp.
Array power_of_two(const Array& x);

// On integers. Both ignore signs.
Array count_of_ones(const Array& x);  // u8
Array greatest_common_divisor(const Array& a, const Array& b);

// The same bytes as another type. Axis 0 makes up for a change of size, which it must allow.
Array reinterpreted(const Array& x, DType type);

}  // namespace kiln::ops
