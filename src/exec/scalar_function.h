// An element-wise expression, made ready to run at once on single numbers. It gives the bits that a
// kernel would, with no node and no launch.
#pragma once

#include "exec/primitives.h"
#include "runtime/host_routines.h"

namespace kiln {

class ScalarFunction {
 public:
  // The operands are one or two arrays in memory, which stand for its arguments. Nothing unless the
  // device is the host, and the expression is short and has no branch.
  static std::optional<ScalarFunction> of(std::span<const Array> operands, const Array& result);

  // They have the operands' types. With one operand, the second is ignored.
  Scalar operator()(const Scalar& a, const Scalar& b) const;

 private:
  static constexpr size_t most_registers = 128;
  static constexpr int first_free_register = 4;  // After the arguments' parts.

  struct Step {
    decltype(cpu::Arithmetic::on_one) run;  // Null for a constant or a choice.
    std::array<uint8_t, 3> operands;
    bool is_choice;
    int64_t constant;
  };

  std::vector<Step> steps_;
  DType type_ = DType::b8;
  std::array<uint8_t, 2> results_{};
};

}  // namespace kiln
