// The three correlations of a layer as products with a view of every window. Unlike a library's
// routine, those take a filter for each example of a vmap. Filters are not flipped.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

Array correlate_examples(const Array& signal, const Array& filter, const Shape& output,
                         const Windows& windows);
Array signal_gradient_of_examples(const Array& incoming, const Shape& signal, const Array& filter,
                                  const Windows& windows);
Array filter_gradient_of_examples(const Array& incoming, const Array& signal, const Shape& filter,
                                  const Windows& windows);

}  // namespace kiln::ops
