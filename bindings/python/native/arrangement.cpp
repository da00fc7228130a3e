// Making arrays, and moving their elements about.
#include "arguments.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/selection.h"
#include "ops/maths/maths.h"
#include "ops/random/random.h"

namespace kiln::python {
namespace {

// Views need a variable, so anything else becomes one.
nb::object as_variable(nb::handle x) {
  return variable_of(x) != nullptr ? nb::borrow(x) : to_python(to_array(x));
}

Shape with_inferred_extent(nb::handle wanted, const Shape& own) {
  Shape shape = to_reversed(wanted, "shape");
  const auto refuse = [&] {
    fail(Error::size, "an array of shape {} cannot be reshaped to {}", shape_text(own),
         nb::repr(wanted).c_str());
  };
  Index* unknown = std::ranges::find(shape, -1);
  if (unknown != shape.end()) *unknown = 1;
  if (std::ranges::any_of(shape, [](Index extent) { return extent < 0; })) refuse();
  check_shape(shape);
  if (unknown != shape.end() && element_count(shape) == 0) refuse();
  if (unknown != shape.end()) *unknown = element_count(own) / element_count(shape);
  if (element_count(shape) != element_count(own)) refuse();
  return shape;
}

Variable reshaped(nb::handle x, nb::handle wanted, nb::handle copies) {
  const nb::object owner = as_variable(x);
  auto& variable = nb::cast<Variable&>(owner);
  const Shape shape = with_inferred_extent(wanted, variable.shape());
  if (copies.is_none() || !nb::bool_(copies)) {
    if (auto view = variable.reshaped_view(shape)) return *std::move(view);
    if (!copies.is_none())
      fail(Error::argument, "copy is False, but no view has shape {}", shape_text(shape));
  }
  return Variable(reshape(variable.value(), shape));
}

Variable permuted(nb::handle x, nb::handle axes) {
  const nb::object owner = as_variable(x);
  auto& variable = nb::cast<Variable&>(owner);
  const int rank = variable.shape().size();
  Indices order = to_reversed(axes, "axes");
  if (order.size() != rank) {
    fail(Error::argument, "axes is {}, but the array has shape {}", nb::repr(axes).c_str(),
         shape_text(variable.shape()));
  }
  to_axes(axes, rank);
  for (Index& axis : order) axis = to_axis(nb::int_(axis), rank);
  return variable.view(Window::permuted(variable.shape(), order));
}

template <Window::Part part>
Variable part_of(nb::handle x) {
  const nb::object owner = as_variable(x);
  auto& variable = nb::cast<Variable&>(owner);
  if (!is_complex(variable.type()) && part == Window::imaginary)
    return Variable(ops::imaginary_part(variable.value()));
  Window window = Window::whole(variable.shape());
  if (is_complex(variable.type())) window.part = part;
  return variable.view(window);
}

Array broadcast_to(const Array& x, nb::handle wanted) {
  const Shape shape = to_shape(wanted);
  if (broadcast_shape(shape, x.shape()) != shape) {
    fail(Error::size, "an array of shape {} cannot be broadcast to {}", shape_text(x.shape()),
         shape_text(shape));
  }
  return broadcast(x, shape);
}

Array joined_along(const nb::list& operands, nb::handle numpy_axis) {
  Device* device = nullptr;
  for (const nb::handle operand : operands) {
    if (const Variable* variable = variable_of(operand)) device = &variable->device();
  }
  std::vector<Array> arrays;
  for (const nb::handle operand : operands) arrays.push_back(to_array(operand, device));
  if (arrays.empty()) fail(Error::argument, "there are no arrays to join");
  const Array& first = arrays.front();
  const int axis = to_axis(numpy_axis, first.rank());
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

}  // namespace

void bind_arrangement(nb::module_& module) {
  module.def(
      "constant",
      [](nb::handle shape, nb::handle number, nb::handle dtype, nb::handle device) {
        return constant(to_device(device), to_scalar(number, to_dtype(dtype)), to_shape(shape));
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
        return allocate(to_device(device), to_dtype(dtype), to_shape(shape));
      },
      nb::arg(), nb::arg(), nb::arg().none());
  module.def("reshape", reshaped, nb::arg(), "shape"_a, nb::kw_only(), "copy"_a = nb::none());
  module.def("permute_dims", permuted, nb::arg(), "axes"_a);
  module.def("broadcast_to", broadcast_to, nb::arg(), "shape"_a);
  module.def("real", part_of<Window::real>);
  module.def("imag", part_of<Window::imaginary>);
  module.def("join", joined_along);
  module.def("shift", by_axis<ops::shift>);
  module.def("tile", by_axis<ops::tile>);
  module.def("resized", by_axis<ops::resized>);
  module.def("diagonal", [](const Array& x, Index offset, Index length) {
    return ops::diagonal(x, -offset, length);
  });
  module.def("flat_nonzero", [](const Array& x) {
    return unlocked([&] { return ops::nonzero_positions(x, DType::s64); });
  });

  nb::class_<ops::RandomEngine>(module, "Philox")
      .def("__init__",
           [](ops::RandomEngine* self, uint64_t seed) {
             new (self) ops::RandomEngine(ops::Algorithm::philox, seed);
           })
      .def(
          "draw",
          [](ops::RandomEngine& self, bool is_normal, nb::handle shape, nb::handle dtype,
             nb::handle device) {
            return self.draw(to_device(device),
                             is_normal ? ops::Distribution::normal : ops::Distribution::uniform,
                             to_dtype(dtype), to_shape(shape));
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("draw_below", [](ops::RandomEngine& self, const Array& bounds) {
        return unlocked([&] { return self.draw_below(bounds); });
      });
}

}  // namespace kiln::python
