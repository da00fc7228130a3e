// Index arithmetic kept as sums with known ranges until a kernel needs the value. Most of what
// views ask for then cancels: contiguous axes merge, and borders vanish where they cannot be met.
#pragma once

#include <vector>

#include "base/shape.h"
#include "ir/builder.h"

namespace kiln {

struct AffineIndex {
  struct Part {
    ir::Value value;
    Index factor;
    Index low, high;    // Of the value.
    Index divisor = 0;  // If the value is the iteration space's flat position divided by this.
  };

  std::vector<Part> parts;
  Index constant = 0;
  // These hold wherever the guard that goes with the position is true.
  Index low = 0;
  Index high = 0;

  AffineIndex(Index value = 0) : constant(value), low(value), high(value) {}
  AffineIndex(ir::Value value, Index least, Index most);

  bool is_constant() const { return parts.empty(); }
  // What all the factors are multiples of; 0 for a constant.
  Index alignment() const;
  bool has_same_parts(const AffineIndex& other) const;
};

AffineIndex operator+(const AffineIndex& a, const AffineIndex& b);
AffineIndex operator*(const AffineIndex& a, Index factor);
inline AffineIndex operator-(const AffineIndex& a, const AffineIndex& b) { return a + b * -1; }

// The same position, now known to lie from `low` to `high`.
AffineIndex within(AffineIndex position, Index low, Index high);

using Coordinates = std::vector<AffineIndex>;

}  // namespace kiln
