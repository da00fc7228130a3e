// What stands in the way of writing part of an array in place.
#pragma once

#include "exec/primitives.h"

namespace kiln {

struct Write {
  const Array& target;  // It is in memory, and no handle on it is the user's.
  Window reach;         // In its storage.
  // The values and, if it scatters, the offsets. Then the reach is all that it might write.
  std::span<const Array* const> sources;
};

struct Hazards {
  bool is_shared = false;  // Only a copy of the target will do.
  // Lazy arrays outside the sources read the target as a whole.
  bool has_readers = false;
  // These would see a written element, and must first get memory of their own.
  std::vector<Array> in_the_way;
  // The values read each element that they replace, and no other that is written. That is safe, but
  // they must become a part of the target afterwards.
  bool reads_in_step = false;

  bool allows_writing() const { return !is_shared && !has_readers && in_the_way.empty(); }
};

// It needs the graph's lock.
Hazards hazards_of(const Write& write);

}  // namespace kiln
