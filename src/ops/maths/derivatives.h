// The derivatives that the formulas' own would get slowly or inexactly.
#pragma once

#include "ops/derivation.h"

namespace kiln::ops::traced {

Array sigmoid(const Array& x);
// On complex numbers.
Array apply(ir::Op function, const Array& z);
Array divide(const Array& a, const Array& b);
Array pow(const Array& base, const Array& exponent);

}  // namespace kiln::ops::traced
