#include "graph/fast_axis.h"

namespace kiln {

// What is read many times over comes from the cache, in any order.
bool decides_fast_axis(const SourceAxis& input, Index elements) {
  return 2 * input.source_elements >= elements && input.shape->size() > 0 &&
         2 * element_count(*input.shape) >= elements;
}

int fast_axis_of(const Operation& operation, const Shape& shape,
                 std::span<const SourceAxis> inputs) {
  int fastest = first_long_axis(shape);
  if (operation.kind == Kind::leaf) {
    for (int axis = fastest; axis < shape.size(); ++axis) {
      const Index step = std::abs(operation.strides[axis]);
      if (shape[axis] > 1 && step < std::abs(operation.strides[fastest])) fastest = axis;
    }
  }
  if (operation.kind == Kind::reshape && !inputs.empty() &&
      have_same_long_axes(shape, *inputs[0].shape)) {
    const Shape& source = *inputs[0].shape;
    for (int axis = 0; axis < inputs[0].fast_axis && extent_of(source, inputs[0].fast_axis) > 1;
         ++axis) {
      if (source[axis] == 1) continue;
      for (++fastest; shape[fastest] == 1;) ++fastest;
    }
  }
  if (operation.kind != Kind::map && operation.kind != Kind::view) return fastest;
  const Index elements = element_count(shape);
  for (const SourceAxis& input : inputs) {
    if (!decides_fast_axis(input, elements)) continue;
    const int axis = operation.kind == Kind::map ? input.fast_axis
                                                 : operation.view[input.fast_axis].steps[0].axis;
    if (extent_of(shape, axis) > 1) return axis;
  }
  return fastest;
}

}  // namespace kiln
