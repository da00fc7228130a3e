#include "graph/formula.h"

namespace kiln {

const Formula identity_formula = {
    .name = "copy",
    .trace = [](std::span<const Number> operands, DType /*result*/) { return operands[0]; },
    .keeps_bytes = true};

Number converted(Number number, DType type) {
  const DType part = real_type(type);
  const ir::Value real = cast(number.real, part);
  if (!is_complex(type)) return real;
  return {real, number.is_complex() ? cast(number.imag, part) : like(real, 0)};
}

Number trace(const Formula& formula, std::span<Number> operands, DType result) {
  for (Number& operand : operands) {
    if (is_narrow_float(operand.real.type()) && &formula != &identity_formula) {
      operand = cast(operand.real, DType::f32);
    }
  }
  const Number number =
      formula.closure != nullptr ? (*formula.closure)(operands) : formula.trace(operands, result);
  const bool is_byte = formula.keeps_bytes && result == DType::b8 && number.real.type() != result;
  return converted(number, is_byte ? DType::u8 : result);
}

}  // namespace kiln
