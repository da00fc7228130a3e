// Arithmetic on strides, and the order in which NumPy lays out its results. Axes are the engine's.
#pragma once

#include <optional>
#include <span>

#include "base/shape.h"

namespace kiln::python {

struct Place {
  Index offset = 0;
  Strides strides;
};

// Strides that walk through the same elements in another shape. Axes may be split, but merged only
// where one follows on from the other.
std::optional<Strides> restrided(const Shape& from, const Strides& strides, const Shape& to);

// Whether no axis takes longer steps than a later one. A stride of 0 says nothing.
bool ascends(const Shape& shape, const Strides& strides);

// Orders list the axes from the fastest on. An axis of extent 1 has a stride of 0 in these.

// That of a copy.
Indices sorted_order(const Strides& strides);
// That of an element-wise result: the operands' where they agree, and otherwise C's.
Indices common_order(int rank, std::span<const Strides> operands);

Strides dense_strides_in(const Indices& order, const Shape& shape, Index item_size);

}  // namespace kiln::python
