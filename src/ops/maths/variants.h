// Element-wise operations that keep their type, round downwards or let a NaN through, as Python's
// do. The operands of each have one type, and are real unless stated.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// These four also take complex numbers, whose absolute value is real.
Array negate(const Array& x);
Array absolute(const Array& x);
Array signum(const Array& x);
Array is_finite(const Array& x);  // b8

// The remainder has the divisor's sign. On integers, a divisor of 0 gives 0.
Array floored_quotient(const Array& a, const Array& b);
Array floored_remainder(const Array& a, const Array& b);

// These also take complex numbers, and order them by their real parts first.
Array comes_before(const Array& a, const Array& b);            // b8
Array comes_before_or_equals(const Array& a, const Array& b);  // b8
Array minimum_or_nan(const Array& a, const Array& b);
Array maximum_or_nan(const Array& a, const Array& b);
Array minimum_of_numbers(const Array& a, const Array& b);  // NaN is passed over.
Array maximum_of_numbers(const Array& a, const Array& b);

// On floats.
Array round_to_even(const Array& x);
Array copy_sign(const Array& size, const Array& sign);
Array next_after(const Array& from, const Array& towards);
Array log_add_exp(const Array& a, const Array& b);
Array log_add_exp2(const Array& a, const Array& b);

}  // namespace kiln::ops
