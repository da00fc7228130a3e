// Matrix products, by the device's vendor library or else by a portable kernel.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// Fails if the operands do not fit each other.
Shape product_shape(const Array& lhs, MatrixForm lhs_form, const Array& rhs, MatrixForm rhs_form);

// The operands have one type and four axes, of which the last two are batches and stretch.
Array matmul(const Array& lhs, MatrixForm lhs_form, const Array& rhs, MatrixForm rhs_form);

}  // namespace kiln::ops
