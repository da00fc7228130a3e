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

// What `scatter` must write to the target so that every value counts, however often its offset
// comes. It reads only the elements that change. NaN spreads. Negative offsets are passed over.
struct Writes {
  Array offsets, values;
};
Writes combined_writes(Combine combine, const Array& target, const Array& offsets,
                       const Array& values);

}  // namespace kiln::ops
