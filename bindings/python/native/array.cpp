// An array's attributes, and reading its one element.
#include "arguments.h"
#include "exec/tracing.h"

namespace kiln::python {
namespace {

nb::object item(Variable& self) {
  if (element_count(self.shape()) != 1) {
    fail(Error::size, "an array of shape {} is not one number. For a truth, use any or all",
         shape_text(self.shape()));
  }
  const Array value = self.value();
  require_untraced(value, reading_to_host);
  if (const auto known = known_value(value)) return to_python(*known);
  return to_python(unlocked([&] { return first_element(value); }));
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
  return PyObject_CallOneArg(reinterpret_cast<PyObject*>(&PyComplex_Type), number);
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
  const Array value = to_array(self);
  unlocked([&] { evaluate(value); });
  return nb::borrow(self);
}

}  // namespace

void bind_array(nb::class_<Variable>& array) {
  array.def_prop_ro("dtype", [](const Variable& self) { return to_python(self.type()); })
      .def_prop_ro("shape", [](const Variable& self) { return to_python(self.shape()); })
      .def_prop_ro("ndim", [](const Variable& self) { return self.shape().size(); })
      .def_prop_ro("size", [](const Variable& self) { return element_count(self.shape()); })
      .def_prop_ro("device", [](const Variable& self) { return DeviceName{&self.device()}; })
      .def("eval", evaluated, "Starts computing the array, and returns it.")
      .def("item", item, "The one element, as a number of Python's.")
      .def("__bool__", [](Variable& self) { return nb::bool_(item(self)); })
      .def("__int__", item_as<PyNumber_Long>)
      .def("__float__", item_as<PyNumber_Float>)
      .def("__complex__", item_as<as_complex>)
      .def("__index__", as_index)
      .def("__len__", length);
}

}  // namespace kiln::python
