// The functions that give views, and the questions that Python asks about them.
#include "ops/maths/maths.h"
#include "results.h"

namespace kiln::python {
namespace {

// Views need a variable, so anything else becomes one.
nb::object owner_of(nb::handle x) {
  return variable_of(x) != nullptr ? nb::borrow(x) : nb::cast(result_like(to_array(x), x));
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
  const nb::object owner = owner_of(x);
  auto& variable = nb::cast<Variable&>(owner);
  const Shape shape = with_inferred_extent(wanted, variable.shape());
  if (copies.is_none() || !nb::bool_(copies)) {
    if (auto view = variable.reshaped_view(shape)) return *std::move(view);
    if (!copies.is_none())
      fail(Error::argument, "copy is False, but no view has shape {}", shape_text(shape));
  }
  return Variable(reshape(variable.value(), shape));
}

// Each axis once.
Indices to_order(nb::handle axes, const Shape& shape) {
  Indices order = to_reversed(axes, "axes");
  if (order.size() != shape.size()) {
    fail(Error::argument, "axes is {}, but the array has shape {}", nb::repr(axes).c_str(),
         shape_text(shape));
  }
  to_axes(axes, shape.size());
  for (Index& axis : order) axis = to_axis(nb::int_(axis), shape.size());
  return order;
}

Variable permuted(nb::handle x, nb::handle axes) {
  const nb::object owner = owner_of(x);
  auto& variable = nb::cast<Variable&>(owner);
  return variable.view(Selection::permuted(variable.shape(), to_order(axes, variable.shape())));
}

Variable transposed(Variable& x) {
  Indices order = Selection::whole(x.shape()).sources;
  std::ranges::reverse(order);
  return x.view(Selection::permuted(x.shape(), order));
}

Variable swapped(Variable& x, nb::handle first, nb::handle second) {
  Indices order = Selection::whole(x.shape()).sources;
  std::swap(order[to_axis(first, order.size())], order[to_axis(second, order.size())]);
  return x.view(Selection::permuted(x.shape(), order));
}

template <Part part>
Variable part_of(nb::handle x) {
  const nb::object owner = owner_of(x);
  auto& variable = nb::cast<Variable&>(owner);
  if (!is_complex(variable.type()) && part == Part::imaginary)
    return result_like(ops::imaginary_part(variable.value()), owner).read_only();
  Selection selection = Selection::whole(variable.shape());
  if (is_complex(variable.type())) selection.part = part;
  return variable.view(selection);
}

Shape stretched_shape(const Shape& own, nb::handle wanted) {
  Shape shape = to_shape(wanted);
  if (broadcast_shape(shape, own) != shape) {
    fail(Error::size, "an array of shape {} cannot be broadcast to {}", shape_text(own),
         shape_text(shape));
  }
  return shape;
}

Variable broadcast_view(nb::handle x, nb::handle wanted) {
  const nb::object owner = owner_of(x);
  auto& variable = nb::cast<Variable&>(owner);
  const Shape& own = variable.shape();
  return variable.view(Selection::stretched(own, stretched_shape(own, wanted))).read_only();
}

Variable diagonal(nb::handle x, Index offset, Index length) {
  const nb::object owner = owner_of(x);
  auto& variable = nb::cast<Variable&>(owner);
  const Shape& own = variable.shape();
  Indices first = Indices::filled(own.size(), 0);
  std::vector<Indices> moves(own.size() - 1, first);
  for (int axis = 1; axis < own.size(); ++axis) moves[axis - 1][axis] = 1;
  moves[0][0] = 1;
  first[offset > 0 ? 0 : 1] = std::abs(offset);
  const Shape shape = with_extent({own.begin() + 1, own.end()}, 0, length);
  return variable.affine_view(shape, first, moves).read_only();
}

Variable affine_view(Variable& x, nb::handle shape, nb::handle first, nb::handle moves) {
  std::vector<Indices> reversed;
  for (const nb::handle move : moves) reversed.push_back(to_reversed(move, "a move"));
  std::ranges::reverse(reversed);
  return x.affine_view(to_shape(shape), to_reversed(first, "first"), reversed);
}

// From the slowest axis on, as NumPy's iterators go.
nb::tuple memory_order(nb::handle_t<Variable> x) {
  const Strides strides = strides_of(x);
  const int rank = strides.size();
  Indices order = common_order(rank, {&strides, 1});
  for (Index& axis : order) axis = rank - 1 - axis;
  return to_python(order);
}

// The array that was first viewed or, if that has gone, another of the same elements.
nb::object base_of(const Variable& x) {
  if (!x.has_base()) return nb::none();
  const nb::object owner = x.owner() != nullptr ? nb::find(x.owner()) : nb::object();
  return owner.is_valid() ? owner : nb::cast(x.whole_base());
}

nb::object exposed_extent(const Variable& x) {
  auto extent = x.exposed_extent();
  if (!extent) return nb::none();
  Layout& layout = extent->layout;
  for (Index& stride : layout.strides) stride *= size_of(x.type());
  return nb::make_tuple(std::bit_cast<uintptr_t>(layout.address(x.type()).pointer()),
                        to_python(extent->shape), to_python(layout.strides));
}

}  // namespace

void bind_views(nb::module_& module, nb::class_<Variable>& array) {
  array.def_prop_ro("T", transposed);
  array.def_prop_ro("base", base_of, "The array of which it is a view, or None.");
  module.def("swapaxes", swapped);
  module.def("reshape", reshaped, nb::arg(), "shape"_a, nb::kw_only(), "copy"_a = nb::none());
  module.def("permute_dims", permuted, nb::arg(), "axes"_a);
  module.def("real", part_of<Part::real>);
  module.def("imag", part_of<Part::imaginary>);
  module.def("diagonal", diagonal);
  module.def("affine_view", affine_view);
  module.def("broadcast_view", broadcast_view);
  module.def("broadcast_to", [](const Array& x, nb::handle shape) {
    return Variable(broadcast(x, stretched_shape(x.shape(), shape)));
  });
  module.def(
      "laid_out",
      [](const Array& x, nb::handle axes) {
        return axes.is_none() ? Variable(x) : Variable(x, to_order(axes, x.shape()));
      },
      nb::arg(), nb::arg().none());
  module.def("laid_like", [](const Array& x, nb::handle model) {
    return x.rank() == 0 ? Variable(x) : result_like(x, model);
  });

  module.def("view_as", [](Variable& x, nb::handle dtype) { return x.view_as(to_dtype(dtype)); });
  module.def("become", &Variable::become);
  module.def("set_writable", &Variable::set_writable);

  module.def("is_scalar", &Variable::is_scalar);
  module.def("is_read_only", &Variable::is_read_only);
  module.def("memory_order", memory_order);
  module.def("place", [](const Variable& x) {
    const Place place = x.place();
    return nb::make_tuple(place.offset, to_python(place.strides));
  });
  module.def("exposed_extent", exposed_extent);
  module.def("have_one_base", &Variable::has_base_of);
}

}  // namespace kiln::python
