#include "results.h"

#include <bit>

namespace kiln::python {
namespace {

bool is_in_c_order(nb::handle operand) {
  const Variable* variable = variable_of(operand);
  return variable != nullptr ? variable->is_in_c_order() : type_of_number(operand).has_value();
}

}  // namespace

Strides strides_of(nb::handle operand) {
  Shape shape;
  Strides strides;
  if (const Variable* variable = variable_of(operand)) {
    shape = variable->shape();
    strides = variable->place().strides;
  } else if (nb::isinstance(operand, numpy().attr("ndarray"))) {
    shape = to_shape(operand.attr("shape"));
    strides = to_reversed(operand.attr("strides"), "strides");
  }
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = 0;
  }
  return strides;
}

Variable result_among(const Array& value, std::span<const nb::handle> operands) {
  if (value.rank() < 2 || std::ranges::all_of(operands, is_in_c_order))
    return Variable::result(value);
  std::vector<Strides> strides;
  std::ranges::transform(operands, std::back_inserter(strides), strides_of);
  return {value, common_order(value.rank(), strides)};
}

Variable result_along(const Array& value, nb::handle x, nb::handle axis) {
  if (value.rank() < 2 || is_in_c_order(x)) return Variable::result(value);
  const Strides strides = strides_of(x);
  if (strides.size() == 0) return Variable(value);
  const AxisSet dropped = value.rank() < strides.size() ? to_axes(axis, strides.size()) : 0;
  Indices order = Indices::filled(value.rank(), 0);
  for (Index* next = order.begin(); const Index own : common_order(strides.size(), {&strides, 1})) {
    if (!contains(dropped, own)) *next++ = own - std::popcount(dropped & (axis_bit(own) - 1));
  }
  return {value, order};
}

Variable result_like(const Array& value, nb::handle model) {
  const Variable* variable = variable_of(model);
  if (variable != nullptr && variable->is_scalar()) return Variable::result(value);
  if (value.rank() < 2) return Variable(value);
  const Strides strides = strides_of(model);
  if (strides.size() != value.rank()) return Variable(value);
  return {value, sorted_order(strides)};
}

}  // namespace kiln::python
