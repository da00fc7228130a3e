// Python's values as the engine's, and back. NumPy's last axis is the engine's axis 0, so shapes
// and the numbers of axes are reversed here, and nowhere else.
#pragma once

#include "base/error.h"
#include "gil.h"
#include "types.h"
#include "variable.h"

namespace kiln::python {

using namespace nb::literals;

// Each file of functions has one of these.
void bind_devices(nb::module_& module);
void bind_array(nb::module_& module, nb::class_<Variable>& array);
void bind_elementwise(nb::module_& module);
void bind_ufunc(nb::module_& module);
void bind_indexing(nb::module_& module);
void bind_arrangement(nb::module_& module);
void bind_views(nb::module_& module, nb::class_<Variable>& array);
void bind_reductions(nb::module_& module);
void bind_products(nb::module_& module);
void bind_factorisations(nb::module_& module);
void bind_signals(nb::module_& module);
void bind_exchange(nb::module_& module);
void bind_files(nb::module_& module);
void bind_transforms(nb::module_& module);
void bind_profiles(nb::module_& module);
void bind_streams(nb::module_& module);

// Python calls the operators through the type's slots, several times sooner than through methods.
using Slots = std::vector<PyType_Slot>;
void add_conversions(Slots& slots);
void add_operators(Slots& slots);
void add_subscripts(Slots& slots);
void add_products(Slots& slots);

template <class Function>
PyType_Slot slot(int number, Function* function) {
  return {number, reinterpret_cast<void*>(function)};
}

// Makes the exception that is being handled Python's.
void set_current_error() noexcept;

// The body of a slot that gives an object.
template <class Work>
PyObject* guarded(const Work& work) noexcept {
  try {
    return work().release().ptr();
  } catch (...) {
    set_current_error();
    return nullptr;
  }
}

// Binds a function that waits, and needs nothing of Python's.
template <class Result, class... Arguments>
void define_slow(nb::module_& module, const char* name, Result (*function)(Arguments...)) {
  module.def(name, [function](Arguments... arguments) {
    return unlocked([&] { return function(arguments...); });
  });
}

// As the exception that Python would raise for such a mistake.
void set_error(const Failure& failure);

struct DeviceName {
  Device* device;
};
// From None, a kiln.Device or its name.
Device& to_device(nb::handle device);
std::string name_of(const Device& device);

// The arrays in nested containers. Whatever else is there has no work to do.
void collect_work(nb::handle nest, std::vector<Array>& values);

// From an int or a sequence of them.
Indices to_reversed(nb::handle numbers, const char* name);
Shape to_shape(nb::handle shape);
nb::tuple to_python(const Indices& reversed);
std::string shape_text(const Shape& shape);

int to_axis(nb::handle axis, int rank);
// From None, an int or a sequence of them.
AxisSet to_axes(nb::handle axes, int rank);

inline nb::handle array_type;

// Null unless it is a kiln.Array.
inline Variable* variable_of(nb::handle object) {
  return object.type().is(array_type) && nb::inst_ready(object) ? nb::inst_ptr<Variable>(object)
                                                                : nullptr;
}
// Fails unless it is one.
Variable& as_variable(nb::handle object);

// `make` gives a Variable, which is built where it will stay.
template <class Make>
nb::object new_array(const Make& make) {
  nb::object object = nb::inst_alloc(array_type);
  new (nb::inst_ptr<Variable>(object)) Variable(make());
  nb::inst_mark_ready(object);
  return object;
}

inline nb::object to_python(Device& device, const Scalar& number) {
  return new_array([&] { return Variable(device, number); });
}

// Whether it is a kiln.Array, or else one of Python's or NumPy's numbers, lists or arrays.
bool is_operand(nb::handle object);
// That of the first kiln.Array in nested lists and tuples, or null.
Device* device_within(nb::handle nest, int depth = 0);
// A copy of whatever numpy.asarray takes. Kiln's arrays within a list stay lazy.
Array from_host(nb::handle object, std::optional<DType> type, Device& device);
// What is not yet an array goes to this device, or else to the default one.
Array to_array(nb::handle operand, Device* device = nullptr);
// Without axes it is a scalar.
nb::object to_python(const Array& array);

// Fails unless the arrays are on one device, and stretch to each other.
void check_together(const Array& a, const Array& b);
void check_same_device(const Device& a, const Device& b);
// In the target's type and on its device, without surplus axes of extent 1.
Array to_assigned(nb::handle values, const Variable& target, const Shape& shape);
// The work of `target op= …`, whose result must have the target's shape and kind of type.
void assign_result(Variable& target, Array result);

}  // namespace kiln::python

// Functions take and give the engine's arrays. One that takes them also takes host values. Taking
// may throw, which nanobind's containers do not allow, so no argument is a container of them.
template <>
struct nanobind::detail::type_caster<kiln::Array> {
  using Value = kiln::Array;
  static constexpr auto Name = const_name("kiln.Array");
  template <class>
  using Cast = const Value&;
  template <class>
  static constexpr bool can_cast() {
    return true;
  }

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept;
  static handle from_cpp(const Value& array, rv_policy policy, cleanup_list* cleanup) noexcept;
  explicit operator const Value&() {
    if (failure) std::rethrow_exception(failure);
    return *value;
  }

  std::optional<Value> value;
  std::exception_ptr failure;  // It is thrown with the call, which gives a clearer message.
};
