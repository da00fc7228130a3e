// What the planner knows of a node. Terms refer to each other by position, inputs first.
#pragma once

#include "graph/operation.h"
#include "ir/kernel.h"

namespace kiln {

enum class Demand : uint8_t {
  none,
  later,   // It lives on, so keep it if it is stored anyway.
  reused,  // It has been computed too often.
  required,
};

// Kernels know whether an offset is a multiple of the widest access, and are passed the quotient.
constexpr Index offset_unit(Index offset) {
  return offset % ir::max_width == 0 ? ir::max_width : 1;
}

// A buffer of up to this many real numbers is addressed in 32 bits.
inline constexpr Index small_storage = Index{1} << 30;

struct Term {
  // Of the offsets and values here, a plan may depend only on what the tape's key holds.
  Operation operation;
  DType type;
  Shape shape;
  InputList<int> inputs;
  int slot = 0;         // Among the tape's buffers.
  int first_value = 0;  // Among the tape's values.
  Demand demand = Demand::none;
  bool has_huge_storage = false;

  Kind kind() const { return operation.kind; }
  Index elements() const { return element_count(shape); }
};

}  // namespace kiln
