// Reading elements is linear, and these are its transposes: each element of the source gets the
// total of all that were read from it. They give the same bits on every run.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// Of view(source, read.shape(), axes). The result may have a wider type.
Array transposed_view(const Array& read, const Shape& source, const std::vector<AxisMap>& axes);

// Of gather(source, axis, positions). The result may have a wider type, and more axes of extent 1.
Array transposed_gather(const Array& read, const Shape& source, int axis, const Array& positions);

// The same where `origins` has the shape of `read`, and a permutation in each line.
Array unsorted(const Array& read, int axis, const Array& origins);

// The shape with one more axis.
inline Shape appended(const Shape& shape, Index extent) {
  Shape longer = Shape::filled(shape.size() + 1, extent);
  std::ranges::copy(shape, longer.begin());
  return longer;
}

}  // namespace kiln::ops
