// An array's attributes, and reading its one element.
#include "arguments.h"
#include "exec/queue.h"
#include "exec/tracing.h"

namespace kiln::python {
namespace {

nb::object item(Variable& self) {
  if (const Scalar* number = self.number()) return to_python(*number);
  if (element_count(self.shape()) != 1) {
    fail(Error::size, "an array of shape {} is not one number. For a truth, use any or all",
         shape_text(self.shape()));
  }
  const Array value = self.value();
  require_readable(value);
  if (const auto known = known_value(value)) return to_python(*known);
  return to_python(unlocked([&] { return first_element(value); }));
}

int is_true(PyObject* self) noexcept {
  const auto number = nb::steal(guarded([&] { return item(as_variable(self)); }));
  return number.is_valid() ? PyObject_IsTrue(number.ptr()) : -1;
}

template <nb::object (*convert)(Variable&)>
PyObject* converted(PyObject* self) noexcept {
  return guarded([&] { return convert(as_variable(self)); });
}

template <PyObject* (*convert)(PyObject*)>
nb::object item_as(Variable& self) {
  if (element_count(self.shape()) != 1)
    fail(Error::type, "an array of shape {} is not one number", shape_text(self.shape()));
  PyObject* number = convert(item(self).ptr());
  if (number == nullptr) throw nb::python_error();
  return nb::steal(number);
}

PyObject* as_complex(PyObject* number) {
  return PyObject_CallFunctionObjArgs(reinterpret_cast<PyObject*>(&PyComplex_Type), number,
                                      nullptr);
}

nb::object as_index(Variable& self) {
  if (self.shape().size() == 0 && is_integer(self.type())) return item(self);
  fail(Error::type, "an array of {} and shape {} is not an index", name_of(self.type()),
       shape_text(self.shape()));
}

Index length(const Variable& self) {
  if (self.shape().size() == 0) fail(Error::type, "an array of shape () has no length");
  return self.shape()[self.shape().size() - 1];
}

nb::object evaluated(nb::handle_t<Variable> self) {
  const Array value = as_variable(self).work();
  unlocked([&] { evaluate_soon({&value, 1}); });
  return nb::borrow(self);
}

void construct(Variable* self, const nb::args& arguments, const nb::kwargs& named) {
  const nb::object made =
      nb::module_::import_("kiln._conversion").attr("constructed")(*arguments, **named);
  new (self) Variable(std::move(as_variable(made)));
}

}  // namespace

void add_conversions(Slots& slots) {
  slots.insert(slots.end(), {slot(Py_nb_bool, is_true), slot(Py_nb_index, converted<as_index>),
                             slot(Py_nb_int, converted<item_as<PyNumber_Long>>),
                             slot(Py_nb_float, converted<item_as<PyNumber_Float>>)});
}

void bind_array(nb::module_& module, nb::class_<Variable>& array) {
  module.def("item", item);
  array.def("__init__", construct)
      .def_prop_ro("dtype", [](const Variable& self) { return to_python(self.type()); })
      .def_prop_rw(
          "shape", [](const Variable& self) { return to_python(self.shape()); },
          [](nb::handle self, nb::handle shape) {
            nb::module_::import_("kiln._memory").attr("set_shape")(self, shape);
          })
      .def_prop_ro("ndim", [](const Variable& self) { return self.shape().size(); })
      .def_prop_ro("size", [](const Variable& self) { return element_count(self.shape()); })
      .def_prop_ro("device", [](const Variable& self) { return DeviceName{&self.device()}; })
      .def("eval", evaluated, "Starts computing the array, and returns it.")
      .def("__complex__", item_as<as_complex>)
      .def("__len__", length);
}

}  // namespace kiln::python
