// Making arrays, and moving their elements about.
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/selection.h"
#include "ops/maths/maths.h"
#include "results.h"

namespace kiln::python {
namespace {

// With no axis, the operands are flattened.
Array joined_along(const nb::list& operands, nb::handle numpy_axis) {
  Device* device = nullptr;
  for (const nb::handle operand : operands) {
    if (const Variable* variable = variable_of(operand)) device = &variable->device();
  }
  std::vector<Array> arrays;
  for (const nb::handle operand : operands) {
    const Array part = to_array(operand, device);
    arrays.push_back(numpy_axis.is_none() ? reshape(part, {part.elements()}) : part);
  }
  if (arrays.empty()) fail(Error::argument, "there are no arrays to join");
  const Array& first = arrays.front();
  const int axis = numpy_axis.is_none() ? 0 : to_axis(numpy_axis, first.rank());
  DType type = first.type();
  for (const Array& part : arrays) {
    check_same_device(first.device(), part.device());
    if (part.rank() != first.rank() ||
        with_extent(part.shape(), axis, 0) != with_extent(first.shape(), axis, 0)) {
      fail(Error::size, "shapes {} and {} cannot be joined along axis {}",
           shape_text(first.shape()), shape_text(part.shape()), nb::repr(numpy_axis).c_str());
    }
    type = promoted(type, part.type());
  }
  const Unlocked guard;
  std::vector<Array> parts;
  for (const Array& part : arrays) {
    if (part.size(axis) > 0) parts.push_back(ops::cast(part, type));
  }
  if (parts.empty()) return ops::cast(first, type);
  return parts.size() == 1 ? parts.front() : ops::join(parts, axis);
}

// An operation with a number for each axis.
template <Array (*operation)(const Array&, const Indices&)>
Array by_axis(const Array& x, nb::handle numbers) {
  const Indices reversed = to_reversed(numbers, "the list");
  if (reversed.size() != x.rank()) bug("{} does not suit {}", reversed, x);
  const Unlocked guard(may_launch(x));
  return operation(x, reversed);
}

Array padded(const Array& x, nb::handle before, nb::handle after, const char* border_name) {
  const std::string_view name = border_name;
  const Border border = name == "zero"     ? Border::zero
                        : name == "clamp"  ? Border::clamp
                        : name == "mirror" ? Border::mirror
                                           : Border::periodic;
  const Indices first = to_reversed(before, "pad_width");
  const Indices last = to_reversed(after, "pad_width");
  if (first.size() != x.rank() || last.size() != x.rank()) bug("{} does not suit {}", first, x);
  const Unlocked guard(may_launch(x));
  return ops::pad(x, first, last, border);
}

}  // namespace

void bind_arrangement(nb::module_& module) {
  module.def(
      "constant",
      [](nb::handle shape, nb::handle number, nb::handle dtype, nb::handle device) {
        return Variable(
            constant(to_device(device), to_scalar(number, to_dtype(dtype)), to_shape(shape)));
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def(
      "iota",
      [](nb::handle shape, nb::handle dtype, nb::handle device) {
        return ops::iota(to_device(device), to_dtype(dtype), to_shape(shape));
      },
      nb::arg(), nb::arg(), nb::arg().none());
  module.def(
      "allocate",
      [](nb::handle shape, nb::handle dtype, nb::handle device) {
        return Variable(allocate(to_device(device), to_dtype(dtype), to_shape(shape)));
      },
      nb::arg(), nb::arg(), nb::arg().none());
  module.def(
      "join",
      [](const nb::list& operands, nb::handle axis) {
        std::vector<nb::handle> parts;
        for (const nb::handle operand : operands) parts.push_back(operand);
        return result_among(joined_along(operands, axis), parts);
      },
      nb::arg(), nb::arg().none());
  module.def("shift", [](nb::handle x, nb::handle distances) {
    return result_like(by_axis<ops::shift>(to_array(x), distances), x);
  });
  module.def("tile", by_axis<ops::tile>);
  module.def("padded", padded);
  module.def("resized", by_axis<ops::resized>);
  module.def("flat_nonzero", [](const Array& x) {
    return unlocked([&] { return ops::nonzero_positions(x, DType::s64); });
  });
}

}  // namespace kiln::python
