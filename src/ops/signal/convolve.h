// Convolution over the first `rank` axes, with zeros outside; the others are batches and stretch.
// The operands have one floating type of at least 32 bits, and one rank. Unless it expands, the
// result has the signal's extents.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// A view of every window with these extents that lies inside `x`. Its first axes say where a window
// starts, and as many more the place within it.
Array windows_of(const Array& x, const Shape& extents);

// A sum over a sliding view, so it fuses with what surrounds it.
Array convolve(const Array& signal, const Array& filter, int rank, bool expands);
Array convolve_by_fft(const Array& signal, const Array& filter, int rank, bool expands);

// The first's result, by the second where that should be quicker. It then waits, to see whether the
// result is finite.
Array convolve_by_cost(const Array& signal, const Array& filter, int rank, bool expands);

}  // namespace kiln::ops
