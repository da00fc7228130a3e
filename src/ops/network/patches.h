// The portable form of a `Correlation`. With each window of the signal laid out as a row, it is a
// matrix product. The rows are made a piece at a time, so they take a bounded amount of memory.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// The arrays are in memory, and none is empty. The shape is the result's.
Array correlate_by_patches(const Array& signal, const Array& filter, const Shape& output,
                           const Windows& windows);
Array signal_gradient_by_patches(const Array& incoming, const Shape& signal, const Array& filter,
                                 const Windows& windows);
Array filter_gradient_by_patches(const Array& incoming, const Array& signal, const Shape& filter,
                                 const Windows& windows);

}  // namespace kiln::ops
