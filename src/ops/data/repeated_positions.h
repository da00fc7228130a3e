// Values that are bound for the same position, combined in a fixed order. Atomic operations would
// make the order of a sum depend on timing, so none are used.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

struct PositionTotals {
  Array positions;  // In ascending order along the axis.
  Array is_last;    // Of its equals.
  Array totals;     // Of the values at that position, so far. They have at least 32 bits.
};

PositionTotals totals_by_position(Combine combine, const Array& positions, const Array& values,
                                  int axis);

// The target, with each slice of `values` along the axis combined into the slice at its position.
// `positions` is a vector of any integers, and those outside the axis are passed over. `values` has
// the target's type and stretches to all the slices. NaN spreads.
Array scatter_combined(Combine combine, const Array& target, int axis, const Array& positions,
                       const Array& values);

// What `scatter` must write to the target so that every value counts, however often its offset
// comes. It reads only the elements that change. Negative offsets are passed over. There is a row
// of one or more values for each offset, and the offsets count in such rows.
struct Writes {
  Array offsets, values;
};
Writes combined_writes(Combine combine, const Array& target, const Array& offsets,
                       const Array& values);

}  // namespace kiln::ops
