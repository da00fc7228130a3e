// The correlation of two vectors of any one type, as direct sums that leave out what lies beyond
// the signal's ends. `convolve` takes only floats, and multiplies by zeros there.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// The taps times the signal from each place on, from `first` up to `stop`. Each such window meets
// the signal. It may wait if there are many products.
Array sliding_products(const Array& signal, const Array& taps, Index first, Index stop);

}  // namespace kiln::ops
