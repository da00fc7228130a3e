// New arrays, with the strides that NumPy would give them.
#pragma once

#include "arguments.h"

namespace kiln::python {

// NumPy's, with 0 for an axis of extent 1. Numbers and lists have none.
Strides strides_of(nb::handle operand);

// Of an element-wise function. The operands are Python's objects, of any kind.
Variable result_among(const Array& value, std::span<const nb::handle> operands);
// Of a reduction or a scan of `x`, which may have dropped the axes that `axis` names.
Variable result_along(const Array& value, nb::handle x, nb::handle axis);
// Of a copy or a cast, which is a scalar only if `model` is one of Kiln's.
Variable result_like(const Array& value, nb::handle model);

template <class... Rest>
auto keeping_order(Array (*function)(const Array&, nb::handle, Rest...)) {
  return [function](nb::handle x, nb::handle axis, Rest... rest) {
    return result_along(function(to_array(x), axis, rest...), x, axis);
  };
}

}  // namespace kiln::python
