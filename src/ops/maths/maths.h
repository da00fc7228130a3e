// Element-wise operations. The operands of each have one type, which is the result's unless stated:
// a front end applies its own rules of promotion first. Axes of extent 1 stretch.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// A complex number becomes a real one by dropping its imaginary part, and b8 by being non-zero.
Array cast(const Array& x, DType type);
// For a result that was worked out in a wider type: b8 takes it as u8 would, and not as 0 or 1.
Array narrowed(const Array& x, DType type);
// One element, of the model's type and on its device.
Array scalar_like(const Array& model, double value);
// The same for a value that must stay exact, or wrap.
Array integer_like(const Array& model, int64_t value);

// Integers wrap, x / 0 is 0 and x % 0 is x.
Array operator+(const Array& a, const Array& b);
Array operator-(const Array& a, const Array& b);
Array operator*(const Array& a, const Array& b);
Array operator/(const Array& a, const Array& b);
Array truncated_remainder(const Array& a, const Array& b);
Array nearest_remainder(const Array& a, const Array& b);  // On integers, the truncated one.
Array pow(const Array& base, const Array& exponent);
// NaN is passed over, and complex numbers are ordered by magnitude.
Array minimum(const Array& a, const Array& b);
Array maximum(const Array& a, const Array& b);
Array select(const Array& condition, const Array& chosen, const Array& otherwise);
Array replace_nan(const Array& x, double value);

// These give b8 of 0 or 1. Elsewhere b8 is a byte, which is true unless it is 0.
Array less(const Array& a, const Array& b);
Array less_equal(const Array& a, const Array& b);
Array equal(const Array& a, const Array& b);
Array not_equal(const Array& a, const Array& b);
Array logical_and(const Array& a, const Array& b);
Array logical_or(const Array& a, const Array& b);
Array nonzero(const Array& x);
Array is_zero(const Array& x);
Array is_nan(const Array& x);
Array is_infinite(const Array& x);

// On integers and b8. A count that is negative or too large shifts every bit out.
Array bit_and(const Array& a, const Array& b);
Array bit_or(const Array& a, const Array& b);
Array bit_xor(const Array& a, const Array& b);
Array bit_not(const Array& x);
Array shift_left(const Array& x, const Array& count);
Array shift_right(const Array& x, const Array& count);

// On floats. `function` is one of the kernel language's functions of one argument.
Array apply(ir::Op function, const Array& x);
Array atan2(const Array& y, const Array& x);
Array hypot(const Array& a, const Array& b);
Array sigmoid(const Array& x);
Array sign_bit(const Array& x);  // b8

Array make_complex(const Array& real, const Array& imag);
Array conjugate(const Array& x);
// These give the type of a complex number's parts.
Array real_part(const Array& x);
Array imaginary_part(const Array& x);
Array magnitude(const Array& x);  // On floats.

}  // namespace kiln::ops
