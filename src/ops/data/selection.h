// Reading and writing the elements picked by a slice or a list of positions on each axis.
#pragma once

#include <variant>

#include "exec/update.h"

namespace kiln::ops {

// Lists are flattened and combine as an outer product. Their positions are inside the axis.
using Selector = std::variant<Slice, Array>;

Shape selected_shape(std::span<const Selector> selectors);
Array read_selected(const Array& x, std::span<const Selector> selectors);
// `values` has the target's type and stretches to the selected shape. Nothing is written where a
// list holds -1.
void write_selected(Array& target, std::span<const Selector> selectors, const Array& values,
                    std::span<const Alarm> alarms = {});
// The same, for a selector that counts through the flattened target.
void write_flat(Array& target, const Selector& selector, const Array& values,
                std::span<const Alarm> alarms = {});

// Flat positions within some neighbouring axes, which they lie inside.
struct Pick {
  int first_axis;
  int axes;
  Array positions;
};
// The picks ascend, and their positions have one type and stretch to each other, point for point.
// That shape replaces their axes, and stands after `place` of the others.
Array read_points(const Array& x, std::span<const Pick> picks, int place);

// The ascending flat positions of the non-zero elements. It waits for their number.
Array nonzero_positions(const Array& x, DType type);

}  // namespace kiln::ops
