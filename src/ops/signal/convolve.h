// Convolution in space, as a sum over a sliding view, so it fuses with what surrounds it.
#pragma once

#include "graph/array.h"

namespace kiln::ops {

// Over the first `rank` axes, with zeros outside; the others are batches and stretch. The operands
// have one floating type and one rank. Unless it expands, the result has the signal's extents.
Array convolve(const Array& signal, const Array& filter, int rank, bool expands);

}  // namespace kiln::ops
