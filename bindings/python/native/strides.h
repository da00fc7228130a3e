// Arithmetic on strides, and the order in which NumPy lays out its results. Axes are the engine's.
#pragma once

#include <optional>
#include <span>

#include "graph/window.h"

namespace kiln::python {

struct Place {
  Index offset = 0;
  Strides strides;
};

// Orders list the axes from the fastest on. An axis of extent 1 has a stride of 0 in these.

// That of a copy.
Indices sorted_order(const Strides& strides);
// That of an element-wise result: the operands' where they agree, and otherwise C's.
Indices common_order(int rank, std::span<const Strides> operands);

Strides dense_strides_in(const Indices& order, const Shape& shape, Index item_size);

}  // namespace kiln::python
