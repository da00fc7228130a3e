// The axis along which the sources of an array lie closest in memory.
#pragma once

#include <span>

#include "graph/operation.h"

namespace kiln {

struct SourceAxis {
  const Shape* shape;
  Index source_elements;  // Of the largest array it is made from.
  int fast_axis;
};

int fast_axis_of(const Operation& operation, const Shape& shape,
                 std::span<const SourceAxis> inputs);
// Whether this input can, for a node of so many elements.
bool decides_fast_axis(const SourceAxis& input, Index elements);

}  // namespace kiln
