// The derivative of a map, worked out from the instructions that its formula traces. It is itself
// a formula, so it is one node, and has a derivative of its own.
#pragma once

#include "graph/formula.h"

namespace kiln::ops {

struct Partial {
  bool is_zero = false;
  bool is_identity = false;
  // Otherwise this takes the result's cotangent and the `needed` operands, and gives the operand's.
  Formula formula{};
  std::vector<int> needed;
};

// With respect to operand `which`, or null if there is none. It lives for ever.
const Partial* partial_of(const Formula& formula, std::span<const DType> operands, DType result,
                          int which);

}  // namespace kiln::ops
