// Defines an element-wise operation, for every type and device, by a lambda over traced numbers.
#pragma once

#include "graph/array.h"
#include "ops/maths/number.h"

namespace kiln::ops {

// The lambda captures nothing, and takes one Number for each operand.
template <class Function, std::same_as<Array>... Arrays>
Array elementwise(const char* name, DType type, Function /*function*/, const Arrays&... operands) {
  static const Formula formula = {
      name, [](std::span<const Number> numbers, DType /*result*/) {
        return [&]<size_t... position>(std::index_sequence<position...>) {
          return Number(Function()(numbers[position]...));
        }
        (std::index_sequence_for<Arrays...>());
      }};
  return map(formula, type, {&operands...});
}

}  // namespace kiln::ops
