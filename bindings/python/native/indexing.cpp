// Ints, slices, None and the ellipsis, which make views. kiln/_indexing.py takes keys with arrays.
#include "arguments.h"
#include "ops/data/selection.h"

namespace kiln::python {
namespace {

bool is_integer_index(nb::handle entry) {
  if (PyLong_Check(entry.ptr())) return !PyBool_Check(entry.ptr());
  if (const Variable* x = variable_of(entry)) return x->is_scalar() && is_integer(x->type());
  return PyIndex_Check(entry.ptr()) != 0 && !nb::isinstance(entry, numpy().attr("ndarray"));
}

Slice to_slice(nb::handle entry, Index extent, int numpy_axis) {
  if (PySlice_Check(entry.ptr())) {
    const auto [first, stop, step, count] = nb::borrow<nb::slice>(entry).compute(extent);
    return {first, static_cast<Index>(count), count > 1 ? step : 1};
  }
  const Index position = PyNumber_AsSsize_t(entry.ptr(), PyExc_IndexError);
  if (position == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  if (position >= -extent && position < extent)
    return {position < 0 ? position + extent : position, 1};
  throw std::out_of_range(
      text("index {} is out of bounds for axis {} with size {}", position, numpy_axis, extent));
}

// Nothing if the key has anything else in it.
std::optional<IndexMap> index_map_of(nb::handle key, const Shape& shape) {
  const nb::tuple entries =
      PyTuple_Check(key.ptr()) ? nb::borrow<nb::tuple>(key) : nb::make_tuple(key);
  int used = 0;
  int ellipses = 0;
  for (const nb::handle entry : entries) {
    if (entry.is_none()) continue;
    const bool is_ellipsis = entry.ptr() == Py_Ellipsis;
    if (!is_ellipsis && !PySlice_Check(entry.ptr()) && !is_integer_index(entry))
      return std::nullopt;
    ++(is_ellipsis ? ellipses : used);
  }
  const int rank = shape.size();
  if (ellipses > 1) throw std::out_of_range("an index can have only one ellipsis");
  if (used > rank) {
    throw std::out_of_range(
        text("there are {} indices, but the array has shape {}", used, shape_text(shape)));
  }
  IndexMap index_map = IndexMap::whole(shape);
  std::vector<Index> sources;
  sources.reserve(rank + entries.size());
  int axis = rank;
  for (const nb::handle entry : entries) {
    if (entry.is_none()) {
      sources.push_back(IndexMap::new_axis);
    } else if (entry.ptr() == Py_Ellipsis) {
      for (int skipped = used; skipped < rank; ++skipped) sources.push_back(--axis);
    } else {
      --axis;
      index_map.region[axis] = to_slice(entry, shape[axis], rank - 1 - axis);
      if (PySlice_Check(entry.ptr())) sources.push_back(axis);
    }
  }
  while (axis > 0) sources.push_back(--axis);
  if (sources.size() > max_rank) {
    throw std::out_of_range(
        text("the index makes {} axes, but Kiln allows {}", sources.size(), max_rank));
  }
  std::ranges::reverse(sources);
  index_map.shape = index_map.sources = {sources.data(), sources.data() + sources.size()};
  for (Index& extent : index_map.shape)
    extent = extent == IndexMap::new_axis ? 1 : index_map.region[extent].count;
  return index_map;
}

nb::object with_arrays(const char* function) {
  return nb::module_::import_("kiln._indexing").attr(function);
}

nb::object get_item(nb::handle_t<Variable> self, nb::handle key) {
  auto& x = nb::cast<Variable&>(self);
  const auto index_map = index_map_of(key, x.shape());
  if (!index_map) return with_arrays("read")(self, key);
  // As NumPy's scalar does, an element keeps its value. So `x[i], x[j] = x[j], x[i]` swaps.
  const bool has_ellipsis =
      key.ptr() == Py_Ellipsis ||
      (PyTuple_Check(key.ptr()) &&
       std::ranges::count(std::span(&PyTuple_GET_ITEM(key.ptr(), 0), nb::len(key)), Py_Ellipsis) >
           0);
  if (index_map->shape.size() == 0 && !has_ellipsis) return to_python(index_map->read(x.value()));
  if (x.is_scalar()) return nb::cast(Variable(index_map->read(x.value())));
  return nb::cast(x.view(*index_map));
}

void set_item(nb::handle_t<Variable> self, nb::handle key, nb::handle values) {
  auto& x = nb::cast<Variable&>(self);
  const auto index_map = index_map_of(key, x.shape());
  if (!index_map) {
    with_arrays("write")(self, key, values);
    return;
  }
  // `x[key] += y` has already written through the view that it now assigns.
  const Variable* view = variable_of(values);
  if (view != nullptr && !x.is_read_only() && view->is_view_of(x, *index_map)) return;
  x.assign(*index_map, to_assigned(values, x, index_map->shape));
}

}  // namespace

void bind_indexing(nb::module_& module, nb::class_<Variable>& array) {
  array.def("__getitem__", get_item, nb::arg().none());
  array.def("__setitem__", set_item, nb::arg().none(), nb::arg());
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
  module.def("assign_where", [](Variable& x, const Array& mask, nb::handle value) {
    x.assign_where(mask, to_assigned(value, x, {}));
  });
}

}  // namespace kiln::python
