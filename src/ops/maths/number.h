// Maths on traced numbers, real or complex. Complex functions take their principal branches.
#pragma once

#include "graph/formula.h"

namespace kiln::ops {

// Both operands are real, or both complex.
Number operator+(const Number& a, const Number& b);
Number operator-(const Number& a, const Number& b);
Number operator*(const Number& a, const Number& b);
Number operator/(const Number& a, const Number& b);
Number choose(ir::Value condition, const Number& chosen, const Number& otherwise);
ir::Value are_equal(const Number& a, const Number& b);
ir::Value is_nonzero(const Number& x);

// What numbers are ordered by: a real number itself, a complex one's magnitude.
ir::Value rank_of(const Number& x);
Number power(const Number& base, const Number& exponent);

// Whether `function` takes complex numbers.
bool has_complex_form(ir::Op function);
Number evaluate_function(ir::Op function, const Number& x);

}  // namespace kiln::ops
