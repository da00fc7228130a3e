// Views that read each element near its own place, as a stencil's do.
#pragma once

#include <optional>

#include "graph/operation.h"

namespace kiln {

// A plan for a GPU knows the offsets of slices up to this.
inline constexpr Index longest_shift = 8;

// The least and the greatest distance from an element to one that it needs.
struct Reach {
  Index low = 0, high = 0;

  Index width() const { return high - low; }
  Reach operator+(Reach other) const { return {low + other.low, high + other.high}; }
  Reach operator|(Reach other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
  bool operator==(const Reach&) const = default;
};

// Whether it keeps the axes as they are, and moves along none by more than `longest_shift`.
bool is_shift(const Operation& view, const Shape& shape, const Shape& source);

// Along one axis of a shift. A periodic border counts as more of the array.
Reach reach_of(const AxisMap& map, Index extent, Index source_extent);

}  // namespace kiln
