// Defines an element-wise operation, for every type and device, by a lambda over traced numbers.
#pragma once

#include "exec/primitives.h"
#include "ops/maths/number.h"

namespace kiln::ops {

// The lambda captures nothing, and takes one Number for each operand.
template <bool keeps_bytes = false, class Function, std::same_as<Array>... Arrays>
Array elementwise(const char* name, DType type, Function /*function*/, const Arrays&... operands) {
  static const Formula formula = {
      .name = name,
      .trace =
          [](std::span<const Number> numbers, DType /*result*/) {
            return [&]<size_t... position>(std::index_sequence<position...>) {
              return Number(Function()(numbers[position]...));
            }
            (std::index_sequence_for<Arrays...>());
          },
      .keeps_bytes = keeps_bytes};
  return map(formula, type, {&operands...});
}

inline Number as_byte(const Number& x) {
  return x.real.type() == DType::b8 ? cast(x.real, DType::u8) : x;
}

// The same, but b8 operands arrive as the u8 that they hold.
template <class Function, std::same_as<Array>... Arrays>
Array arithmetic(const char* name, DType type, Function /*function*/, const Arrays&... operands) {
  const auto formula = [](auto... numbers) { return Function()(as_byte(numbers)...); };
  return elementwise<true>(name, type, formula, operands...);
}

// Two elements of arrays of one type. Truth values stay so if both are, since they are quicker.
inline std::pair<Number, Number> alike(const Number& x, const Number& y) {
  if (x.real.type() == y.real.type()) return {x, y};
  return {as_byte(x), as_byte(y)};
}

}  // namespace kiln::ops
