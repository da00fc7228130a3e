// The derivative of a map, worked out from the instructions that its formula traces. It is itself
// a formula, so it is one node, and has a derivative of its own.
#pragma once

#include "graph/formula.h"

namespace kiln::ops {

struct Partial {
  bool is_zero = false;
  bool is_identity = false;
  bool chooses = false;  // The formula may leave the operand out.
  // Otherwise this takes the result's cotangent and the `needed` operands, and gives the operand's.
  Formula formula{};
  std::vector<int> needed;
  // The same, but it gives 0 for a cotangent of 0, whatever the slope.
  Formula masked{};
};

// With respect to operand `which`, or null if there is none. It lives for ever.
const Partial* partial_of(const Formula& formula, std::span<const DType> operands, DType result,
                          int which);

}  // namespace kiln::ops
