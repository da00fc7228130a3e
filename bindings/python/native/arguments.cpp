#include "arguments.h"

#include <numeric>

#include "ops/data/positions.h"
#include "ops/maths/maths.h"

namespace kiln::python {
namespace {

Index to_index(nb::handle number, const char* name, nb::handle whole) {
  if (PyIndex_Check(number.ptr()) == 0) {
    fail(Error::type, "{} is {}, but must be an int or a sequence of ints", name,
         nb::repr(whole).c_str());
  }
  const Index value = PyNumber_AsSsize_t(number.ptr(), PyExc_ValueError);
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

int engine_axis(Index axis, int rank) {
  if (axis >= -rank && axis < rank) return static_cast<int>(axis < 0 ? -1 - axis : rank - 1 - axis);
  const nb::object error = numpy().attr("exceptions").attr("AxisError")(axis, rank);
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

bool is_sequence(nb::handle object) {
  if (PyLong_Check(object.ptr())) return false;
  if (PyTuple_Check(object.ptr())) return true;
  if (nb::hasattr(object, "ndim")) return nb::cast<int>(object.attr("ndim")) > 0;
  return PySequence_Check(object.ptr()) != 0;
}

bool is_nest(nb::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr());
}

// The same nest with NumPy's scalars for Kiln's. Null if it has any array that is not one at hand.
nb::object numbers_at_hand(nb::handle nest, int depth = 0) {
  if (Variable* variable = variable_of(nest)) {
    const Scalar* number = variable->number();
    if (number == nullptr) return {};
    return to_python(number->type).attr("type")(to_python(*number));
  }
  if (!is_nest(nest) || depth > max_rank) return nb::borrow(nest);
  nb::list numbers;
  for (const nb::handle item : nest) {
    const nb::object number = numbers_at_hand(item, depth + 1);
    if (!number.is_valid()) return {};
    numbers.append(number);
  }
  return numbers;
}

PyObject* exception_for(Error code) {
  switch (code) {
    case Error::no_memory: return PyExc_MemoryError;
    case Error::type:
    case Error::different_types:
    case Error::no_doubles: return PyExc_TypeError;
    case Error::argument:
    case Error::size:
    case Error::batch:
    case Error::device: return PyExc_ValueError;
    case Error::not_supported: return PyExc_NotImplementedError;
    default: return PyExc_RuntimeError;
  }
}

}  // namespace

void set_error(const Failure& failure) {
  PyObject* kind = exception_for(failure.code());
  try {
    const nb::object reword = nb::module_::import_("kiln._messages").attr("reworded");
    PyErr_SetObject(kind, reword(failure.what(), nb::handle(kind)).ptr());
  } catch (const std::exception&) {
    PyErr_Format(kind, "%s", failure.what());
  }
}

void set_current_error() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    set_error(failure);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::out_of_range& error) {
    PyErr_SetString(PyExc_IndexError, error.what());
  } catch (const std::overflow_error& error) {
    PyErr_SetString(PyExc_OverflowError, error.what());
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

Indices to_reversed(nb::handle numbers, const char* name) {
  if (!is_sequence(numbers)) return {to_index(numbers, name, numbers)};
  const size_t count = nb::len(numbers);
  if (count > max_rank)
    fail(Error::size, "{} has {} entries, but Kiln allows {} axes", name, count, max_rank);
  Indices result = Indices::filled(static_cast<int>(count), 0);
  for (int axis = 0; axis < result.size(); ++axis)
    result[axis] = to_index(nb::object(numbers[result.size() - 1 - axis]), name, numbers);
  return result;
}

Shape to_shape(nb::handle shape) {
  Shape result = to_reversed(shape, "shape");
  if (std::ranges::any_of(result, [](Index extent) { return extent < 0; }))
    fail(Error::size, "shape {} has a negative extent", shape_text(result));
  check_shape(result);
  return result;
}

nb::tuple to_python(const Indices& reversed) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(reversed.size()));
  if (!tuple.is_valid()) throw nb::python_error();
  for (int axis = 0; axis < reversed.size(); ++axis)
    PyTuple_SetItem(tuple.ptr(), reversed.size() - 1 - axis,
                    nb::int_(reversed[axis]).release().ptr());
  return tuple;
}

std::string shape_text(const Shape& shape) { return nb::repr(to_python(shape)).c_str(); }

int to_axis(nb::handle axis, int rank) {
  if (is_sequence(axis) || PyIndex_Check(axis.ptr()) == 0)
    fail(Error::type, "axis is {}, but must be an int", nb::repr(axis).c_str());
  return engine_axis(to_index(axis, "axis", axis), rank);
}

AxisSet to_axes(nb::handle axes, int rank) {
  if (axes.is_none()) return static_cast<AxisSet>((uint64_t{1} << rank) - 1);
  AxisSet result = 0;
  for (const Index given : to_reversed(axes, "axis")) {
    const int axis = engine_axis(given, rank);
    if (contains(result, axis))
      fail(Error::argument, "axis is {}, which names an axis twice", nb::repr(axes).c_str());
    result |= axis_bit(axis);
  }
  return result;
}

Variable& as_variable(nb::handle object) {
  Variable* variable = variable_of(object);
  if (variable == nullptr) fail(Error::type, "the array has not been initialised");
  return *variable;
}

bool is_operand(nb::handle object) {
  return variable_of(object) != nullptr || type_of_number(object) || numpy_scalar(object) ||
         PyFloat_Check(object.ptr()) || is_nest(object) || PyRange_Check(object.ptr()) ||
         (nb::isinstance(object, numpy().attr("ndarray")) && !nb::hasattr(object, "mask")) ||
         nb::isinstance(object, numpy().attr("number")) ||
         nb::isinstance(object, numpy().attr("bool_"));
}

Device* device_within(nb::handle nest, int depth) {
  if (const Variable* variable = variable_of(nest)) return &variable->device();
  if (!is_nest(nest) || depth > max_rank) return nullptr;
  const auto item_of = PyList_Check(nest.ptr()) ? PyList_GetItem : PyTuple_GetItem;
  for (Py_ssize_t at = 0; at < Py_SIZE(nest.ptr()); ++at) {
    if (Device* device = device_within(item_of(nest.ptr(), at), depth + 1)) return device;
  }
  return nullptr;
}

Array from_host(nb::handle object, std::optional<DType> type, Device& device) {
  if (is_nest(object) && device_within(object) != nullptr) {
    if (const nb::object numbers = numbers_at_hand(object); numbers.is_valid())
      return from_host(numbers, type, device);
    const nb::object stacked = nb::module_::import_("kiln._exchange").attr("stacked");
    return to_array(stacked(object, type ? to_python(*type) : nb::none(), DeviceName{&device}));
  }
  if (const auto number = numpy_scalar(object);
      number && type.value_or(fitted(number->type, device)) == number->type)
    return constant(device, *number, {});
  const nb::object convert = numpy().attr("asarray");
  const nb::object given = type ? nb::borrow(object) : convert(object);
  if (!type) type = type_on(device, object, type_of_values(given));
  const nb::object dense = convert(given, to_python(*type), "C");
  const Shape shape = to_shape(dense.attr("shape"));
  Py_buffer buffer;
  if (PyObject_GetBuffer(dense.ptr(), &buffer, PyBUF_SIMPLE) != 0) throw nb::python_error();
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> guard(&buffer, PyBuffer_Release);
  // A view of other bytes as bools may hold more than 0 and 1.
  const std::span bytes(static_cast<const uint8_t*>(buffer.buf),
                        *type == DType::b8 ? buffer.len : 0);
  if (std::reduce(bytes.begin(), bytes.end(), uint8_t{0}, std::bit_or()) > 1)
    return ops::nonzero(unlocked([&] { return upload(device, *type, shape, buffer.buf); }));
  if (element_count(shape) == 1) return constant(device, Scalar::read(buffer.buf, *type), shape);
  return unlocked([&] {
    Array uploaded = upload(device, *type, shape, buffer.buf);
    ops::note_indices(uploaded, buffer.buf);
    return uploaded;
  });
}

Array to_array(nb::handle operand, Device* device) {
  if (Variable* variable = variable_of(operand)) return variable->value();
  if (!is_operand(operand) &&
      (!nb::hasattr(operand, "__array__") || nb::hasattr(operand, "_mask"))) {
    fail(Error::type, "an argument is a {}, but must be an array, a list or a number",
         nb::inst_name(operand).c_str());
  }
  if (device == nullptr) device = device_within(operand);
  return from_host(operand, std::nullopt, device != nullptr ? *device : to_device(nb::none()));
}

nb::object to_python(const Array& array) {
  return new_array([&] { return Variable::result(array); });
}

void check_same_device(const Device& a, const Device& b) {
  if (&a == &b) return;
  fail(Error::device, "one array is on {} and another on {}. to_device moves an array", name_of(a),
       name_of(b));
}

void check_together(const Array& a, const Array& b) {
  check_same_device(a.device(), b.device());
  if (b.rank() == 0 || a.shape() == b.shape() || broadcast_shape(a.shape(), b.shape())) return;
  fail(Error::size, "shapes {} and {} cannot be broadcast together", shape_text(a.shape()),
       shape_text(b.shape()));
}

Array to_assigned(nb::handle values, const Variable& target, const Shape& shape) {
  if (type_of_number(values))
    return constant(target.device(), to_scalar(values, target.type()), {});
  Variable* variable = variable_of(values);
  Array given =
      variable != nullptr ? variable->value() : from_host(values, target.type(), target.device());
  check_same_device(target.device(), given.device());
  if (given.type() == target.type() && given.shape() == shape) return given;
  const Shape original = given.shape();
  if (given.rank() > shape.size()) {
    const Shape shorter(original.begin(), original.begin() + shape.size());
    if (element_count(shorter) == given.elements()) given = reshape(given, shorter);
  }
  if (broadcast_shape(shape, given.shape()) != shape) {
    fail(Error::size, "values of shape {} cannot be assigned to shape {}", shape_text(original),
         shape_text(shape));
  }
  if (is_complex(given.type()) && !is_complex(target.type()) && target.type() != DType::b8)
    nb::module_::import_("kiln._messages").attr("warn_of_complex")(to_python(target.type()));
  return ops::cast(given, target.type());
}

void assign_result(Variable& target, Array result) {
  if (result.shape() != target.shape()) {
    fail(Error::size, "the result has shape {}, so it cannot replace an array of shape {}",
         shape_text(result.shape()), shape_text(target.shape()));
  }
  if (result.type() != target.type() &&
      !nb::cast<bool>(numpy().attr("can_cast")(to_python(result.type()), to_python(target.type()),
                                               "same_kind"))) {
    fail(Error::type, "the result is {}, so it cannot replace an array of {}",
         name_of(result.type()), name_of(target.type()));
  }
  if (result.type() != target.type()) result = ops::cast(result, target.type());
  target.assign(std::move(result));
}

}  // namespace kiln::python

namespace nanobind::detail {

bool type_caster<kiln::Array>::from_python(handle source, uint32_t /*flags*/,
                                           cleanup_list* /*cleanup*/) noexcept {
  try {
    value = kiln::python::to_array(source);
  } catch (...) {
    failure = std::current_exception();
  }
  return true;
}

handle type_caster<kiln::Array>::from_cpp(const Value& array, rv_policy /*policy*/,
                                          cleanup_list* /*cleanup*/) noexcept {
  try {
    return kiln::python::to_python(array).release();
  } catch (...) {
    kiln::python::set_current_error();
  }
  return {};
}

}  // namespace nanobind::detail
