// The base of kiln.ufunc. The commonest calls go straight to the function, and all others to the
// method `_call`, which is written in Python.
#include "arguments.h"
#include "tuple_items.h"

namespace kiln::python {
namespace {

struct Shortcut {
  nb::object function;
  Py_ssize_t inputs;
};

bool is_plain(nb::handle operand) {
  return variable_of(operand) != nullptr || type_of_number(operand) || numpy_scalar(operand);
}

// Null unless the only argument after the inputs is `out`.
nb::handle lone_out(std::span<PyObject* const> rest, PyObject* keywords) {
  if (keywords == nullptr) return rest.size() == 1 ? rest[0] : nullptr;
  const bool has_one = rest.empty() && PyDict_Size(keywords) == 1;
  return has_one ? PyDict_GetItemString(keywords, "out") : nullptr;
}

nb::object stored(nb::handle self, nb::object result, nb::handle out) {
  Variable* values = variable_of(result);
  Variable& target = as_variable(out);
  if (values == nullptr || values->type() != target.type() || values->shape() != target.shape() ||
      &values->device() != &target.device())
    return self.attr("_store")(result, nb::make_tuple(out));
  // A result that is still held would be kept in memory as well.
  Array value = values->value();
  result.reset();
  target.assign(std::move(value));
  return nb::borrow(out);
}

PyObject* call(PyObject* self, PyObject* arguments, PyObject* keywords) noexcept {
  return guarded([&] {
    if (!nb::inst_ready(self)) fail(Error::type, "the ufunc has not been initialised");
    const auto& [function, inputs] = *nb::inst_ptr<Shortcut>(self);
    TupleItems room;
    const std::span given = room.read(arguments);
    if (keywords != nullptr && PyDict_Size(keywords) == 0) keywords = nullptr;
    if (std::ssize(given) >= inputs && std::ranges::all_of(given.first(inputs), is_plain)) {
      const nb::handle out = lone_out(given.subspan(inputs), keywords);
      const bool is_bare = out.is_none() || (std::ssize(given) == inputs && keywords == nullptr);
      if (is_bare || (out.is_valid() && variable_of(out) != nullptr)) {
        const auto operands = nb::steal(PyTuple_GetSlice(arguments, 0, inputs));
        if (!operands.is_valid()) throw nb::python_error();
        auto result = nb::steal(PyObject_Call(function.ptr(), operands.ptr(), nullptr));
        return is_bare || !result.is_valid() ? result : stored(self, std::move(result), out);
      }
    }
    return nb::steal(PyObject_Call(nb::handle(self).attr("_call").ptr(), arguments, keywords));
  });
}

}  // namespace

void bind_ufunc(nb::module_& module) {
  const std::array<PyType_Slot, 2> slots = {slot(Py_tp_call, call), {0, nullptr}};
  nb::class_<Shortcut>(module, "Shortcut", nb::type_slots(slots.data()))
      .def(nb::init<nb::object, Py_ssize_t>());
}

}  // namespace kiln::python
