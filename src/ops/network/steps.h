// Says which operation made a lazy array, for those that look for a pattern.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// A node as it was when it was looked at. Another thread may evaluate it at any time.
struct Step {
  // clang-format off
  enum Name : uint8_t {
    add, sub, mul, div, exp, log, sqrt, cast, select, less, less_equal, equal, not_equal,
    logical_and, logical_or, bit_and, bit_or, bit_xor, nonzero, is_zero,
    identity, constant, iota, view, reshape, sum, product, other,
  };
  // clang-format on

  explicit Step(const Array& x);

  // Whether it has its input's elements, in the same order.
  bool is_reshape() const;
  // Whether a gradient passes through it as the operation's own rule says.
  bool has_usual_derivative() const;

  Array array;
  Name name = other;
  Operation operation;
  std::vector<Array> inputs;
};

}  // namespace kiln::ops
