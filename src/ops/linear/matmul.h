// Matrix products, by the device's tuned routine or else as a sum on the graph.
#pragma once

#include "graph/array.h"

namespace kiln::ops {

// The operands have one type and four axes, of which the last two are batches and stretch.
Array matmul(const Array& lhs, MatrixForm lhs_form, const Array& rhs, MatrixForm rhs_form);

}  // namespace kiln::ops
