// Convolution as a layer of a neural network, by the device's vendor library or else by
// products. The arrays have one floating type and four axes, which `Correlation` describes.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// Fails if the signal and the filter do not fit each other.
Shape layer_shape(const Array& signal, const Array& filter, const Windows& windows);

// The filter is flipped.
Array convolve_layer(const Array& signal, const Array& filter, const Windows& windows);

// `incoming` has the layer's shape.
Array signal_gradient(const Array& incoming, const Shape& signal, const Array& filter,
                      const Windows& windows);
Array filter_gradient(const Array& incoming, const Array& signal, const Shape& filter,
                      const Windows& windows);

}  // namespace kiln::ops
