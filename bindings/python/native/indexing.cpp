// Ints, slices, None and the ellipsis, which make views, and the commonest keys with arrays.
// kiln/_indexing.py takes the others.
#include "arguments.h"
#include "exec/host_moves.h"
#include "exec/tracing.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/positions.h"
#include "ops/data/repeated_positions.h"
#include "ops/data/selection.h"
#include "ops/maths/maths.h"
#include "tuple_items.h"

namespace kiln::python {
namespace {

bool is_integer_index(nb::handle entry) {
  if (PyLong_Check(entry.ptr())) return !PyBool_Check(entry.ptr());
  if (Variable* x = variable_of(entry)) {
    return x->is_scalar() && is_integer(x->type()) &&
           (x->number() != nullptr || !is_batched(x->value()));
  }
  return PyIndex_Check(entry.ptr()) != 0 && !nb::isinstance(entry, numpy().attr("ndarray"));
}

[[noreturn]] void refuse_index(const std::string& index, int numpy_axis, Index extent) {
  throw std::out_of_range(
      text("index {} is out of bounds for axis {} with size {}", index, numpy_axis, extent));
}

Index to_position(nb::handle entry, Index extent, int numpy_axis) {
  Index position = PyLong_CheckExact(entry.ptr()) ? PyLong_AsSsize_t(entry.ptr()) : -1;
  if (position == -1) {
    PyErr_Clear();
    position = PyNumber_AsSsize_t(entry.ptr(), PyExc_IndexError);
    if (position == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  }
  if (position < -extent || position >= extent)
    refuse_index(text("{}", position), numpy_axis, extent);
  return position < 0 ? position + extent : position;
}

using Entries = std::span<PyObject* const>;

Entries entries_of(PyObject* const& key, TupleItems& room) {
  return PyTuple_Check(key) ? room.read(key) : Entries(&key, 1);
}

using Coordinates = std::array<Index, max_rank>;

// False unless the key names one element.
bool find_element(Entries entries, const Shape& shape, Coordinates& coordinates) {
  const int rank = shape.size();
  const auto is_int = [](PyObject* entry) {
    return PyLong_CheckExact(entry) ||
           (!PySlice_Check(entry) && entry != Py_None && is_integer_index(entry));
  };
  if (std::ssize(entries) != rank || !std::ranges::all_of(entries, is_int)) return false;
  for (int axis = 0; axis < rank; ++axis)
    coordinates[rank - 1 - axis] = to_position(entries[axis], shape[rank - 1 - axis], axis);
  return true;
}

// False if the key has anything else in it.
bool find_selection(Entries entries, const Shape& shape, Selection& selection) {
  int used = 0;
  int ellipses = 0;
  int shown = shape.size();
  for (PyObject* entry : entries) {
    if (entry == Py_None) {
      ++shown;
    } else if (entry == Py_Ellipsis) {
      ++ellipses;
    } else {
      ++used;
      if (PySlice_Check(entry)) continue;
      if (!is_integer_index(entry)) return false;
      --shown;
    }
  }
  const int rank = shape.size();
  if (ellipses > 1) throw std::out_of_range("an index can have only one ellipsis");
  if (used > rank) {
    throw std::out_of_range(
        text("there are {} indices, but the array has shape {}", used, shape_text(shape)));
  }
  if (shown > max_rank)
    throw std::out_of_range(text("the index makes {} axes, but Kiln allows {}", shown, max_rank));
  selection = {Indices::filled(rank, 0), Indices::filled(shown, Selection::new_axis),
               Indices::filled(shown, 1), Shape::filled(shown, 1)};
  int axis = rank;
  const auto show_whole = [&] {
    selection.sources[--shown] = --axis;
    selection.shape[shown] = shape[axis];
  };
  for (PyObject* entry : entries) {
    if (entry == Py_None) {
      --shown;
    } else if (entry == Py_Ellipsis) {
      for (int skipped = used; skipped < rank; ++skipped) show_whole();
    } else if (PySlice_Check(entry)) {
      show_whole();
      Py_ssize_t first = 0;
      Py_ssize_t stop = 0;
      Py_ssize_t step = 0;
      if (PySlice_Unpack(entry, &first, &stop, &step) != 0) throw nb::python_error();
      selection.shape[shown] = PySlice_AdjustIndices(shape[axis], &first, &stop, step);
      selection.first[axis] = first;
      selection.steps[shown] = selection.shape[shown] > 1 ? step : 1;
    } else {
      --axis;
      selection.first[axis] = to_position(entry, shape[axis], rank - 1 - axis);
    }
  }
  while (axis > 0) show_whole();
  return true;
}

nb::object with_arrays(const char* function) {
  return nb::module_::import_("kiln._indexing").attr(function);
}

ops::Positions positions_from(const Array& indices, Index extent, int numpy_axis) {
  const Unlocked guard;
  return ops::checked_positions(indices, extent, [extent, numpy_axis](const Scalar& index) {
    refuse_index(is_signed_integer(index.type) ? text("{}", extended(index.real, index.type))
                                               : text("{}", index.real),
                 numpy_axis, extent);
  });
}

// Null unless the key is one mask, of NumPy's first axes and on the same device.
Variable* lone_mask(Entries entries, const Variable& x) {
  Variable* key = entries.size() == 1 ? variable_of(entries[0]) : nullptr;
  if (key == nullptr || key->type() != DType::b8 || &key->device() != &x.device()) return nullptr;
  const Shape& own = key->shape();
  const Shape& shape = x.shape();
  const bool suits = own.size() > 0 && own.size() <= shape.size() && element_count(shape) > 0 &&
                     std::equal(own.begin(), own.end(), shape.end() - own.size());
  return suits ? key : nullptr;
}

// Null if it needs the general rules.
nb::object read_masked(Variable& x, Variable& mask) {
  if (!x.is_in_c_order() && mask.shape().size() < x.shape().size()) return {};
  const Array values = x.value();
  if (is_traced(values)) return {};
  return new_array([&] { return Variable(ops::masked(values, mask.value())); });
}

// Nothing unless they are integers in C's order, on this device or else on the host.
std::optional<Array> indices_in(nb::handle entry, Device& device) {
  if (Variable* own = variable_of(entry)) {
    const bool suits = is_integer(own->type()) && &own->device() == &device && own->is_in_c_order();
    return suits ? std::optional(own->value()) : std::nullopt;
  }
  if (!is_operand(entry)) return std::nullopt;
  const nb::object given = numpy().attr("asarray")(entry);
  const bool suits = nb::object(given.attr("dtype")).is(to_python(DType::s64)) &&
                     nb::cast<int>(given.attr("ndim")) <= 1;
  return suits ? std::optional(from_host(given, DType::s64, device)) : std::nullopt;
}

// A key such as x[1:, i, j]: integers for neighbouring axes, among slices.
struct Points {
  std::optional<Selection> sliced;  // What the slices leave, if there are any.
  int before;                       // How many of NumPy's axes precede them.
  std::vector<Array> indices;       // In NumPy's order, and not yet checked.
  Shape shape;                      // To which they broadcast. It has axes, and is not empty.
};

std::optional<Points> find_points(Entries entries, const Variable& x) {
  const int rank = x.shape().size();
  if (std::ssize(entries) > rank || element_count(x.shape()) == 0) return std::nullopt;
  const auto is_slice = [](PyObject* entry) { return PySlice_Check(entry); };
  const auto first = std::ranges::find_if_not(entries, is_slice);
  const auto last = std::find_if(first, entries.end(), is_slice);
  if (!std::all_of(last, entries.end(), is_slice)) return std::nullopt;
  Points points = {{}, static_cast<int>(first - entries.begin()), {}, {}};
  for (PyObject* entry : Entries(first, last)) {
    std::optional<Array> indices = indices_in(entry, x.device());
    const auto shape = indices ? broadcast_shape(points.shape, indices->shape()) : std::nullopt;
    if (!shape) return std::nullopt;
    points.shape = *shape;
    points.indices.push_back(*std::move(indices));
  }
  if (points.shape.size() == 0 || element_count(points.shape) == 0 ||
      rank + points.shape.size() > max_rank)
    return std::nullopt;
  if (points.indices.size() == entries.size()) return points;
  const nb::slice whole{nb::none(), nb::none(), nb::none()};
  std::vector<PyObject*> slices(entries.begin(), entries.end());
  std::fill_n(slices.begin() + points.before, points.indices.size(), whole.ptr());
  find_selection(slices, x.shape(), points.sliced.emplace());
  return element_count(points.sliced->shape) > 0 ? std::optional(std::move(points)) : std::nullopt;
}

std::vector<ops::Pick> checked_picks(const Points& points, const Shape& shape) {
  std::vector<ops::Pick> picks;
  for (int numpy_axis = points.before; const Array& indices : points.indices) {
    const int axis = shape.size() - 1 - numpy_axis;
    const Array inside = positions_from(indices, shape[axis], numpy_axis++).inside;
    const bool is_alone = points.indices.size() == 1;
    picks.insert(picks.begin(), {axis, 1, is_alone ? inside : ops::cast(inside, DType::s64)});
  }
  return picks;
}

Array picked(const Array& x, std::span<const ops::Pick> picks) {
  const auto& [axis, axes, positions] = picks.front();
  const Unlocked guard(picks.size() > 1 || may_launch(x, &positions));
  if (picks.size() == 1 && positions.rank() == 1) return ops::take(x, axis, positions);
  return ops::read_points(x, picks, axis);
}

nb::object read_points(Variable& x, const Points& points) {
  const Array source = points.sliced ? x.view(*points.sliced).value() : x.value();
  if (source.rank() == 1 && x.device().target().is_host) {
    if (auto result = unlocked([&] { return gather_at_once(source, points.indices[0]); }))
      return to_python(*std::move(result));
  }
  const Array result = picked(source, checked_picks(points, source.shape()));
  if (points.before == 0) return to_python(result);
  // NumPy's result has the indices' axes slowest.
  Indices order = Selection::whole(result.shape()).sources;
  Index* const outer = order.end() - points.before;
  std::rotate(outer - points.shape.size(), outer, order.end());
  return new_array([&] { return Variable(result, order); });
}

// Only for the CPU, which checks indices at once. Elsewhere the write must depend on the check.
void write_points(Variable& x, const Points& points, nb::handle values) {
  Array flat = ops::iota(x.device(), ops::index_type(element_count(x.shape())), x.shape());
  if (points.sliced) flat = Variable(flat).view(*points.sliced).value();
  const std::vector<ops::Pick> picks = checked_picks(points, flat.shape());
  flat = flat.rank() == 1 ? picks[0].positions : picked(flat, picks);
  x.scatter(flat, to_assigned(values, x, flat.shape()));
}

nb::object get_item(nb::handle self, PyObject* const& key) {
  Variable& x = as_variable(self);
  TupleItems room;
  const Entries entries = entries_of(key, room);
  if (Coordinates at; x.device().target().is_host && find_element(entries, x.shape(), at)) {
    if (const auto number = x.element(at)) return to_python(x.device(), *number);
  }
  Selection selection;
  if (!find_selection(entries, x.shape(), selection)) {
    nb::object result;
    if (Variable* mask = lone_mask(entries, x)) {
      result = read_masked(x, *mask);
    } else if (const auto points = x.is_in_c_order() ? find_points(entries, x) : std::nullopt) {
      result = read_points(x, *points);
    }
    return result.is_valid() ? result : with_arrays("read")(self, nb::handle(key));
  }
  // As NumPy's scalar does, an element keeps its value. So `x[i], x[j] = x[j], x[i]` swaps.
  if (selection.shape.size() == 0 && std::ranges::count(entries, Py_Ellipsis) == 0)
    return to_python(x.is_scalar() ? x.value() : x.view(selection).value());
  if (x.is_scalar()) return nb::cast(Variable(Variable(x.value()).view(selection).value()));
  return new_array([&] { return x.view(selection); });
}

// Nothing unless it is one number, at hand and of that type.
std::optional<Scalar> number_for(nb::handle values, const Variable& target) {
  if (Variable* variable = variable_of(values)) {
    const Scalar* number = variable->number();
    const bool suits = number != nullptr && number->type == target.type();
    return suits ? std::optional(*number) : std::nullopt;
  }
  if (type_of_number(values)) return to_scalar(values, target.type());
  const std::optional<Scalar> number = numpy_scalar(values);
  return number && number->type == target.type() ? number : std::nullopt;
}

// False if it needs the general rules.
bool write_masked(Variable& x, Variable& key, nb::handle values) {
  const int inner_axes = x.shape().size() - key.shape().size();
  const Array mask = reshape(key.value(), collapsed(x.shape(), axis_bit(inner_axes) - 1));
  Variable* source = variable_of(values);
  if (std::optional<ops::Masked> picked = source != nullptr ? source->uncounted() : std::nullopt) {
    if (picked->values.shape() != x.shape() || picked->inner_axes != inner_axes ||
        !are_same_arrays(picked->mask, mask) || &source->device() != &x.device() ||
        (is_complex(source->type()) && !is_complex(x.type())))
      return false;
    Array own = ops::cast(picked->values, x.type());
    picked.reset();
    x.assign_where(mask, std::move(own), source->type() == x.type() ? source : nullptr);
    return true;
  }
  // Then it is the same for all that the mask picks.
  const bool is_uniform = source != nullptr ? source->shape().size() <= inner_axes
                                            : type_of_number(values) || numpy_scalar(values);
  if (!is_uniform) return false;
  const Shape inner(x.shape().begin(), x.shape().begin() + inner_axes);
  x.assign_where(mask, to_assigned(values, x, inner));
  return true;
}

void set_item(nb::handle self, PyObject* const& key, nb::handle values) {
  Variable& x = as_variable(self);
  if (!values.is_valid()) fail(Error::argument, "an array's elements cannot be deleted");
  TupleItems room;
  const Entries entries = entries_of(key, room);
  if (Coordinates at; x.device().target().is_host && find_element(entries, x.shape(), at)) {
    if (const auto number = number_for(values, x); number && x.set_element(at, *number)) return;
  }
  Selection selection;
  if (!find_selection(entries, x.shape(), selection)) {
    if (Variable* mask = lone_mask(entries, x)) {
      if (write_masked(x, *mask, values)) return;
    } else if (x.device().target().kind == TargetKind::cpu) {
      if (const auto points = find_points(entries, x)) return write_points(x, *points, values);
    }
    with_arrays("write")(self, nb::handle(key), values);
    return;
  }
  // `x[key] += y` has already written through the view that it now assigns.
  const Variable* view = variable_of(values);
  if (view != nullptr && !x.is_read_only() && view->is_view_of(x, selection)) return;
  x.assign(selection, to_assigned(values, x, selection.shape));
}

PyObject* subscript(PyObject* self, PyObject* key) noexcept {
  return guarded([&] { return get_item(self, key); });
}

// It makes the type a sequence, as `reversed` wants.
PyObject* numbered_item(PyObject* self, Py_ssize_t position) noexcept {
  return guarded([&] { return get_item(self, nb::int_(position).ptr()); });
}

int assign_subscript(PyObject* self, PyObject* key, PyObject* values) noexcept {
  try {
    set_item(self, key, values);
    return 0;
  } catch (...) {
    set_current_error();
    return -1;
  }
}

}  // namespace

void add_subscripts(Slots& slots) {
  slots.insert(slots.end(), {slot(Py_mp_subscript, subscript), slot(Py_sq_item, numbered_item),
                             slot(Py_mp_ass_subscript, assign_subscript)});
}

void bind_indexing(nb::module_& module) {
  module.def("checked", [](const Array& indices, Index extent, int axis) {
    const auto [inside, verdicts] = positions_from(indices, extent, axis);
    return nb::make_tuple(to_python(inside), verdicts ? to_python(*verdicts) : nb::none());
  });
  module.def("gather", [](const Array& x, const Array& positions, nb::handle axis) {
    const int along = to_axis(axis, x.rank());
    const Unlocked guard(may_launch(x, &positions));
    return gather(x, along, positions);
  });
  // Each pick has a range of axes and positions. They have been checked.
  module.def("points", [](const Array& x, const nb::list& entries, int place) {
    std::vector<ops::Pick> picks;
    int others = x.rank();
    for (const nb::handle entry : entries) {
      const int stop = nb::cast<int>(entry[1]);
      const int axes = stop - nb::cast<int>(entry[0]);
      picks.insert(picks.begin(), {x.rank() - stop, axes, to_array(nb::object(entry[2]))});
      others -= axes;
    }
    return Variable(unlocked([&] { return ops::read_points(x, picks, others - place); }));
  });
  module.def("scatter", [](Variable& x, const Array& positions, nb::handle values) {
    x.scatter(positions, to_assigned(values, x, positions.shape()));
  });
  module.def("combined_writes",
             [](const char* name, const Array& x, const Array& positions, const Array& values) {
               const std::string_view ufunc = name;
               const Combine combine = ufunc == "add"       ? Combine::sum
                                       : ufunc == "minimum" ? Combine::min
                                                            : Combine::max;
               const auto writes =
                   unlocked([&] { return ops::combined_writes(combine, x, positions, values); });
               return nb::make_tuple(to_python(writes.offsets), to_python(writes.values));
             });
  module.def("assign_where", [](Variable& x, const Array& mask, nb::handle value) {
    x.assign_where(mask, to_assigned(value, x, x.shape()));
  });
}

}  // namespace kiln::python
