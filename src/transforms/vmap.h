// Runs a function of one example on a batch of them, with arrays that stand for all at once
// (exec/batch.h).
#pragma once

#include "transforms/reverse.h"

namespace kiln::transforms {

// The examples lie along the last axis of each argument, and of each result. If the function meets
// an operation that takes only one example, it is called again for each.
Arrays vmap(const ArrayFunction& function, const Arrays& stacks);

// The axes between move up or down by one.
Array moved_axis(const Array& x, int from, int to);

// That of the innermost vmap that this thread is in, or null.
BatchRef current_batch();

// A random array that is drawn anew for each example of those vmaps. The parameters stretch to the
// shape.
Array draw_for_examples(const Shape& shape, const Arrays& parameters,
                        const std::function<Array(const Shape&, const Arrays&)>& draw);

}  // namespace kiln::transforms
