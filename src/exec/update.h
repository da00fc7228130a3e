// Assignment. Except by `write_through`, no other array ever changes: `target` keeps its memory if
// nothing else can see the elements being written, and is otherwise replaced by a copy.
#pragma once

#include "exec/primitives.h"

namespace kiln {

// Along each axis, `count` elements from `first` on, `step` apart. The step may be negative.
struct Slice {
  Index first;
  Index count;
  Index step = 1;
};

// Whether the array, which is not empty, fills memory that nothing else can see.
bool has_memory_to_itself(const Array& array);
// Makes that so, by a copy if need be.
void make_private(Array& target);

// `values` has the target's type, and stretches to the region.
void overwrite(Array& target, std::span<const Slice> region, const Array& values);

// The same for some elements of the flattened target, each once. No gradient passes through either.
void overwrite(Array& target, const Window& part, const Array& values);
// One of them, of the target's type. False unless that takes no kernel, no copy and no search. The
// target's only reference may be a handle.
bool overwrite_at_once(const Array& target, Index position, const Scalar& value);

void overwrite_all(Array& target, const Array& values);
// `part` counts through the flattened target, and `values` lie along axis 0.
void overwrite_flat(Array& target, Slice part, const Array& values);

// Replaces all the elements. If the target is a slice of a larger array, that one changes too, as
// do its other slices. Results already made from them do not.
void write_through(Array& target, const Array& values);

// What a scatter also writes to a field of the device's FaultLog, in the same kernel. Its arrays
// stretch to the scatter's shape.
struct Alarm {
  Address field;
  Array trigger;   // Negative, or 0 where the evidence is to be written.
  Array evidence;  // It is real, and not 0 there.
};

// In a kernel of its own.
void record(const Alarm& alarm);

// Writes each value at its offset in the flattened target, or nowhere if that is negative. Offsets
// are signed and must be less than the number of elements.
void scatter(Array& target, const Array& offsets, const Array& values,
             std::span<const Alarm> alarms = {});

}  // namespace kiln
