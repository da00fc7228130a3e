// The derivatives of a convolution layer.
#pragma once

#include "ops/derivation.h"
#include "ops/network/layer.h"

namespace kiln::ops::traced {

// The layer and its two gradients. The operands are two of the signal, the filter and the output,
// in that order, and the result is the third.
Array correlation(Correlation::Kind kind, const Array& first, const Array& second,
                  const Shape& shape, const Windows& windows);

}  // namespace kiln::ops::traced
