// Element-wise functions and operators: NumPy's rules for types, over the engine's operations.
#include <numbers>

#include "exec/scalar_function.h"
#include "exec/tracing.h"
#include "ops/maths/maths.h"
#include "ops/maths/representation.h"
#include "ops/maths/variants.h"
#include "results.h"

namespace kiln::python {
namespace {

using ir::Op;
using namespace ops;

// What a function takes, and the type in which it works.
enum class Takes {
  anything,
  numbers,      // No bool.
  reals,        // No complex number.
  integral,     // The same, and bool counts as int8.
  powers,       // bool counts as int8.
  quotients,    // Integers count as float64.
  floats,       // Integers count as the narrowest floats that hold them.
  real_floats,  // The same, and no complex number.
  bits,         // Integers and bool.
  shifts,       // The same, and bool counts as int8.
  truths,       // Everything counts as bool.
  integers,     // No bool.
  equalities,   // Integers are compared exactly, whatever their types.
  orders,       // The same.
};

struct Unary {
  const char* name;
  Takes takes;
  Array (*function)(const Array&);
};

struct Binary {
  const char* name;
  Takes takes;
  Array (*function)(const Array&, const Array&);
};

DType working_type(const char* name, Takes takes, DType type) {
  const auto require = [&](bool is_good, const char* wanted) {
    if (!is_good) fail(Error::type, "{} takes {}, not {}", name, wanted, name_of(type));
  };
  const DType counted = type == DType::b8 ? DType::s8 : type;
  switch (takes) {
    case Takes::numbers: require(type != DType::b8, "numbers"); return type;
    case Takes::reals: require(!is_complex(type), "real numbers"); return type;
    case Takes::integral: require(!is_complex(type), "real numbers"); return counted;
    case Takes::powers: return counted;
    case Takes::quotients: return is_floating(type) ? type : DType::f64;
    case Takes::real_floats: require(!is_complex(type), "real numbers"); return floating(type);
    case Takes::floats: return floating(type);
    case Takes::bits: require(!is_floating(type), "integers or bool"); return type;
    case Takes::shifts: require(!is_floating(type), "integers or bool"); return counted;
    case Takes::integers: require(is_integer(type), "integers"); return type;
    case Takes::truths: return DType::b8;
    default: return type;
  }
}

// An array, or one of Python's numbers, which has no type of its own.
struct Operand {
  nb::handle number;
  std::optional<Array> array;
  DType type = DType::b8;

  Operand(nb::handle object, Device& device) {
    if (const auto widest = type_of_number(object)) {
      number = object;
      type = *widest;
    } else {
      type = array.emplace(to_array(object, &device)).type();
    }
  }

  explicit Operand(const Array& values) : array(values), type(values.type()) {}

  bool fits_in(DType wanted) const { return array || fits(number, wanted); }
  Array as(DType wanted, Device& device) const {
    return array ? cast(*array, wanted) : constant(device, to_scalar(number, wanted), {});
  }
};

DType common_type(const Operand& a, const Operand& b) {
  if (a.array.has_value() == b.array.has_value()) return promoted(a.type, b.type);
  return a.array ? promoted_by_number(a.type, b.type) : promoted_by_number(b.type, a.type);
}

Device& device_among(std::initializer_list<nb::handle> objects) {
  for (const nb::handle object : objects) {
    if (const Variable* variable = variable_of(object)) return variable->device();
  }
  return to_device(nb::none());
}

// No type holds both, so a negative one is told apart first.
Array compared_across_signs(const Binary& binary, const Array& a, const Array& b) {
  const bool is_first_signed = is_signed_integer(a.type());
  const Array& with_sign = is_first_signed ? a : b;
  const Array is_negative = less(with_sign, scalar_like(with_sign, 0));
  const Array low = scalar_like(a, 0);
  const Array high = scalar_like(a, 1);
  return select(is_negative,
                is_first_signed ? binary.function(low, high) : binary.function(high, low),
                binary.function(cast(a, DType::u64), cast(b, DType::u64)));
}

// An int that lies beyond an array's type is the same side of every element.
Array compared_beyond_range(const Binary& binary, const Operand& a, const Operand& b) {
  const Array& array = a.array ? *a.array : *b.array;
  const bool is_number_high = (a.array ? b : a).number > nb::int_(0);
  const Array low = scalar_like(array, 0);
  const Array high = scalar_like(array, 1);
  const bool ascends = is_number_high == a.array.has_value();
  return broadcast(ascends ? binary.function(low, high) : binary.function(high, low),
                   array.shape());
}

DType type_for(const Binary& binary, DType a, bool a_is_number, DType b, bool b_is_number) {
  if (a_is_number != b_is_number)
    return a_is_number ? promoted_by_number(b, a) : promoted_by_number(a, b);
  const bool are_floats = binary.takes == Takes::real_floats && !a_is_number;
  return are_floats ? promoted(floating(a), floating(b)) : promoted(a, b);
}

bool compares(const Binary& binary) {
  return binary.takes == Takes::equalities || binary.takes == Takes::orders;
}

Array call(const Binary& binary, Operand a, Operand b, Device& device) {
  if (a.array && b.array) check_together(*a.array, *b.array);
  const bool needs_doubles = a.array && b.array && is_double(common_type(a, b));
  DType type = type_for(binary, a.type, !a.array, b.type, !b.array);
  if (compares(binary)) {
    if (a.array && b.array && is_integer(a.type) && is_integer(b.type) && is_floating(type))
      return compared_across_signs(binary, *a.array, *b.array);
    if ((a.array || b.array) && !(a.fits_in(type) && b.fits_in(type)))
      return compared_beyond_range(binary, a, b);
  }
  type = working_type(binary.name, binary.takes, type);
  if (!needs_doubles) type = fitted(type, device);
  if (binary.takes == Takes::powers && is_integer(type) && !b.array && b.number < nb::int_(0)) {
    fail(Error::argument, "the exponent is {}, but the base is an integer",
         nb::repr(b.number).c_str());
  }
  for (Operand* operand : {&a, &b}) {
    if (!operand->array) operand->array = operand->as(type, device);
  }
  const Unlocked guard(may_launch(*a.array, &*b.array));
  for (Operand* operand : {&a, &b}) {
    if (operand->array->type() != type) operand->array = cast(*operand->array, type);
  }
  return binary.function(*a.array, *b.array);
}

Array call(const Binary& binary, nb::handle x1, nb::handle x2) {
  Device& device = device_among({x1, x2});
  return call(binary, {x1, device}, {x2, device}, device);
}

Array call(const Unary& unary, const Array& x) {
  const DType type = fitted(working_type(unary.name, unary.takes, x.type()), x.device());
  const Unlocked guard(may_launch(x));
  return unary.function(cast(x, type));
}

std::optional<Masked> uncounted_in(nb::handle object) {
  const Variable* variable = variable_of(object);
  return variable != nullptr ? variable->uncounted() : std::nullopt;
}

// Nothing unless the work can be done on all the elements, whether the mask picks them or not.
std::optional<Masked> call_uncounted(const Binary& binary, nb::handle x1, nb::handle x2) {
  const std::optional<Masked> first = uncounted_in(x1);
  const std::optional<Masked> second = uncounted_in(x2);
  if (!first && !second) return std::nullopt;
  const Masked& picked = first ? *first : *second;
  Device& device = picked.values.device();
  Operand a = first ? Operand(first->values) : Operand(x1, device);
  Operand b = second ? Operand(second->values) : Operand(x2, device);
  const std::optional<Array>& other = first ? b.array : a.array;
  const bool suits = first && second
                         ? first->inner_axes == second->inner_axes &&
                               first->values.shape() == second->values.shape() &&
                               are_same_arrays(first->mask, second->mask)
                         : !other || (other->rank() <= picked.inner_axes && !is_traced(*other) &&
                                      broadcast_shape(picked.values.shape(), other->shape()) ==
                                          picked.values.shape());
  if (!suits) return std::nullopt;
  return Masked{call(binary, std::move(a), std::move(b), device), picked.mask, picked.inner_axes};
}

Array where(nb::handle condition, nb::handle x1, nb::handle x2) {
  Device& device = device_among({condition, x1, x2});
  const Operand a(x1, device);
  const Operand b(x2, device);
  const DType type = a.array && b.array ? common_type(a, b) : fitted(common_type(a, b), device);
  const Array test = cast(to_array(condition, &device), DType::b8);
  const Array chosen = a.as(type, device);
  const Array otherwise = b.as(type, device);
  check_together(test, chosen);
  check_together(test, otherwise);
  check_together(chosen, otherwise);
  const Unlocked guard(may_launch(test, &chosen, &otherwise));
  return select(test, chosen, otherwise);
}

template <Op op>
Array maths(const Array& x) {
  return apply(op, x);
}

// Integers are whole already.
template <Array (*function)(const Array&)>
Array rounded(const Array& x) {
  if (is_complex(x.type()))
    return make_complex(function(real_part(x)), function(imaginary_part(x)));
  return is_floating(x.type()) ? cast(function(cast(x, widened(x.type()))), x.type()) : x;
}

// A function of several steps rounds to a narrow float only at the end.
template <Array (*function)(const Array&, const Array&)>
Array compound(const Array& a, const Array& b) {
  if (!is_narrow_float(a.type())) return function(a, b);
  return cast(function(cast(a, DType::f32), cast(b, DType::f32)), a.type());
}

Array add(const Array& a, const Array& b) { return a.type() == DType::b8 ? bit_or(a, b) : a + b; }
Array multiply(const Array& a, const Array& b) {
  return a.type() == DType::b8 ? bit_and(a, b) : a * b;
}
Array fmod(const Array& a, const Array& b) {
  const Array rest = truncated_remainder(a, b);
  return is_floating(a.type()) ? rest : select(is_zero(b), b, rest);
}
Array greater(const Array& a, const Array& b) { return comes_before(b, a); }
Array greater_equal(const Array& a, const Array& b) { return comes_before_or_equals(b, a); }

template <bool to_degrees>
Array converted_angle(const Array& x) {
  constexpr double factor = to_degrees ? 180 / std::numbers::pi : std::numbers::pi / 180;
  const Array wide = cast(x, widened(x.type()));
  return cast(wide * scalar_like(wide, factor), x.type());
}

// As NumPy's, it is positive for both zeros, and for every half.
Array spacing(const Array& x) {
  const Array up = constant(x.device(), Scalar::highest(x.type()), {});
  const Array away =
      x.type() == DType::f16 ? up : select(less(x, scalar_like(x, 0)), negate(up), up);
  return select(equal(absolute(x), up), scalar_like(x, NAN), next_after(x, away) - x);
}

Array heaviside(const Array& x, const Array& at_zero) {
  return select(is_zero(x), at_zero, maximum_or_nan(signum(x), scalar_like(x, 0)));
}

Array least_common_multiple(const Array& a, const Array& b) {
  return absolute(a / greatest_common_divisor(a, b)) * absolute(b);
}

constexpr Unary unaries[] = {
    {"abs", Takes::anything, absolute},
    {"negative", Takes::numbers, negate},
    {"positive", Takes::numbers, [](const Array& x) { return x; }},
    {"bitwise_invert", Takes::bits,
     [](const Array& x) { return x.type() == DType::b8 ? is_zero(x) : bit_not(x); }},
    {"logical_not", Takes::anything, is_zero},
    {"sign", Takes::numbers, signum},
    {"signbit", Takes::real_floats, sign_bit},
    {"square", Takes::powers, [](const Array& x) { return x * x; }},
    {"reciprocal", Takes::powers, [](const Array& x) { return scalar_like(x, 1) / x; }},
    {"conj", Takes::anything, conjugate},
    {"isnan", Takes::anything, is_nan},
    {"isinf", Takes::anything, is_infinite},
    {"isfinite", Takes::anything,
     [](const Array& x) { return is_zero(logical_or(is_nan(x), is_infinite(x))); }},
    {"ceil", Takes::reals, rounded<maths<Op::ceil>>},
    {"floor", Takes::reals, rounded<maths<Op::floor>>},
    {"trunc", Takes::reals, rounded<maths<Op::trunc>>},
    {"round", Takes::anything, rounded<round_to_even>},
    {"rint", Takes::floats, rounded<round_to_even>},
    {"fabs", Takes::real_floats, absolute},
    {"deg2rad", Takes::real_floats, converted_angle<false>},
    {"rad2deg", Takes::real_floats, converted_angle<true>},
    {"spacing", Takes::real_floats, spacing},
    {"binary_exponent", Takes::real_floats, binary_exponent},
    {"bitwise_count", Takes::shifts, count_of_ones},
    {"exp2", Takes::floats, power_of_two},
    {"sqrt", Takes::floats, maths<Op::sqrt>},
    {"exp", Takes::floats, maths<Op::exp>},
    {"expm1", Takes::floats, maths<Op::expm1>},
    {"log", Takes::floats, maths<Op::log>},
    {"log1p", Takes::floats, maths<Op::log1p>},
    {"log2", Takes::floats, maths<Op::log2>},
    {"log10", Takes::floats, maths<Op::log10>},
    {"sin", Takes::floats, maths<Op::sin>},
    {"cos", Takes::floats, maths<Op::cos>},
    {"tan", Takes::floats, maths<Op::tan>},
    {"asin", Takes::floats, maths<Op::asin>},
    {"acos", Takes::floats, maths<Op::acos>},
    {"atan", Takes::floats, maths<Op::atan>},
    {"sinh", Takes::floats, maths<Op::sinh>},
    {"cosh", Takes::floats, maths<Op::cosh>},
    {"tanh", Takes::floats, maths<Op::tanh>},
    {"asinh", Takes::floats, maths<Op::asinh>},
    {"acosh", Takes::floats, maths<Op::acosh>},
    {"atanh", Takes::floats, maths<Op::atanh>},
    {"cbrt", Takes::real_floats, maths<Op::cbrt>},
    {"erf", Takes::real_floats, maths<Op::erf>},
    {"erfc", Takes::real_floats, maths<Op::erfc>},
    {"gamma", Takes::real_floats, maths<Op::tgamma>},
    {"gammaln", Takes::real_floats, maths<Op::lgamma>},
    {"expit", Takes::real_floats, sigmoid},
};

constexpr Binary binaries[] = {
    {"add", Takes::anything, add},
    {"subtract", Takes::numbers, (ops::operator-)},
    {"multiply", Takes::anything, multiply},
    {"divide", Takes::quotients, (ops::operator/)},
    {"floor_divide", Takes::integral, compound<floored_quotient>},
    {"remainder", Takes::integral, compound<floored_remainder>},
    {"fmod", Takes::integral, fmod},
    {"pow", Takes::powers, ops::pow},
    {"bitwise_and", Takes::bits, bit_and},
    {"bitwise_or", Takes::bits, bit_or},
    {"bitwise_xor", Takes::bits, bit_xor},
    {"bitwise_left_shift", Takes::shifts, shift_left},
    {"bitwise_right_shift", Takes::shifts, shift_right},
    {"logical_and", Takes::truths, bit_and},
    {"logical_or", Takes::truths, bit_or},
    {"logical_xor", Takes::truths, bit_xor},
    {"equal", Takes::equalities, ops::equal},
    {"not_equal", Takes::equalities, ops::not_equal},
    {"less", Takes::orders, comes_before},
    {"less_equal", Takes::orders, comes_before_or_equals},
    {"greater", Takes::orders, greater},
    {"greater_equal", Takes::orders, greater_equal},
    {"maximum", Takes::anything, maximum_or_nan},
    {"minimum", Takes::anything, minimum_or_nan},
    {"fmax", Takes::anything, maximum_of_numbers},
    {"fmin", Takes::anything, minimum_of_numbers},
    {"atan2", Takes::real_floats, ops::atan2},
    {"hypot", Takes::real_floats, ops::hypot},
    {"copysign", Takes::real_floats, copy_sign},
    {"nextafter", Takes::real_floats, next_after},
    {"logaddexp", Takes::real_floats, compound<log_add_exp>},
    {"logaddexp2", Takes::real_floats, compound<log_add_exp2>},
    {"heaviside", Takes::real_floats, heaviside},
    {"gcd", Takes::integers, greatest_common_divisor},
    {"lcm", Takes::integers, least_common_multiple},
};

// The host's scalars need no graph. Each function is made ready once for each kind of operand.

// An operand's type or, from `dtype_count` on, that of one of Python's numbers.
using OperandKind = int;
constexpr OperandKind python_float = dtype_count;
constexpr OperandKind python_int = dtype_count + 1;
constexpr OperandKind kind_count = dtype_count + 2;

struct AtOnce {
  std::optional<ScalarFunction> function;
  DType type;  // That in which it works.
};

struct Lone {
  OperandKind kind = -1;  // Unless it is a number at hand.
  Scalar number{};
  Device* device = nullptr;

  explicit Lone(nb::handle object) {
    if (Variable* variable = variable_of(object)) {
      const Scalar* own = variable->number();
      if (own == nullptr) return;
      number = *own;
      device = &variable->device();
      kind = static_cast<OperandKind>(number.type);
    } else if (PyFloat_CheckExact(object.ptr()) || PyLong_CheckExact(object.ptr())) {
      kind = PyFloat_CheckExact(object.ptr()) ? python_float : python_int;
      number.type = kind == python_float ? DType::f64 : DType::s64;
    } else if (const auto own = numpy_scalar(object)) {
      number = *own;
      kind = static_cast<OperandKind>(number.type);
    }
  }

  bool is_python() const { return kind >= python_float; }

  // Gives one of Python's numbers a type. False if it does not fit.
  bool settle(nb::handle object, DType type) {
    if (!is_python()) return true;
    if (!fits(object, type)) return false;
    number = to_scalar(object, type);
    return true;
  }
};

// Null unless the default device is the CPU.
Device* default_host() {
  Device& device = to_device(nb::none());
  return device.target().kind == TargetKind::cpu ? &device : nullptr;
}

AtOnce made_ready(const Binary& binary, const Lone& a, const Lone& b, Device& device) {
  const DType common = type_for(binary, a.number.type, a.is_python(), b.number.type, b.is_python());
  const DType type = working_type(binary.name, binary.takes, common);
  const bool are_integers = !is_floating(a.number.type) && !is_floating(b.number.type);
  if (are_integers && ((compares(binary) && is_floating(type)) || binary.takes == Takes::powers))
    return {};
  const std::array operands = {allocate(device, a.is_python() ? type : a.number.type, {}),
                               allocate(device, b.is_python() ? type : b.number.type, {})};
  return {ScalarFunction::of(operands,
                             binary.function(cast(operands[0], type), cast(operands[1], type))),
          type};
}

// Null unless it is a scalar at hand.
nb::object call_at_once(const Unary& unary, nb::handle x) {
  Lone a(x);
  if (a.kind < 0) return {};
  Device* device = a.device != nullptr ? a.device : default_host();
  if (device == nullptr || !a.settle(x, a.number.type)) return {};
  static auto* const all = new std::unique_ptr<AtOnce>[std::size(unaries)][dtype_count];
  std::unique_ptr<AtOnce>& ready = all[&unary - unaries][static_cast<int>(a.number.type)];
  if (!ready) {
    const Array operand = allocate(*device, a.number.type, {});
    ready = std::make_unique<AtOnce>(ScalarFunction::of({&operand, 1}, call(unary, operand)));
  }
  return ready->function ? to_python(*device, (*ready->function)(a.number, a.number))
                         : nb::object();
}

template <class Entry, size_t count>
constexpr size_t place_in(const Entry (&table)[count], std::string_view name) {
  size_t place = 0;
  while (table[place].name != name) ++place;
  return place;
}
consteval size_t unary_named(std::string_view name) { return place_in(unaries, name); }
consteval size_t binary_named(std::string_view name) { return place_in(binaries, name); }

nb::object call_at_once(const Binary& binary, nb::handle x1, nb::handle x2) {
  Lone a(x1);
  if (a.kind < 0) return {};
  Lone b(x2);
  if (b.kind < 0) return {};
  Device* device = a.device != nullptr ? a.device : b.device != nullptr ? b.device : default_host();
  if (device == nullptr) return {};
  if (binary.takes == Takes::powers && b.kind == python_int && x2.equal(nb::int_(2)) &&
      a.number.type != DType::b8) {
    return call_at_once(unaries[unary_named("square")], x1);
  }
  static auto* const all = new std::unique_ptr<AtOnce>[std::size(binaries)][kind_count][kind_count];
  std::unique_ptr<AtOnce>& ready = all[&binary - binaries][a.kind][b.kind];
  if (!ready) ready = std::make_unique<AtOnce>(made_ready(binary, a, b, *device));
  if (!ready->function || !a.settle(x1, ready->type) || !b.settle(x2, ready->type)) return {};
  return to_python(*device, (*ready->function)(a.number, b.number));
}

nb::object result_of(const Unary& unary, nb::handle x) {
  if (nb::object number = call_at_once(unary, x); number.is_valid()) return number;
  if (std::optional<Masked> picked = uncounted_in(x)) {
    picked->values = call(unary, picked->values);
    return new_array([&] { return Variable(*picked); });
  }
  return new_array([&] { return result_among(call(unary, to_array(x)), {&x, 1}); });
}

nb::object result_of(const Binary& binary, nb::handle x1, nb::handle x2) {
  if (nb::object number = call_at_once(binary, x1, x2); number.is_valid()) return number;
  if (const std::optional<Masked> picked = call_uncounted(binary, x1, x2))
    return new_array([&] { return Variable(*picked); });
  return new_array([&] { return result_among(call(binary, x1, x2), std::array{x1, x2}); });
}

nb::object operator_result(const Binary& binary, nb::handle a, nb::handle b) {
  const bool is_reflected = !a.type().is(array_type);
  const nb::handle other = is_reflected ? a : b;
  // An integer scalar repeats a list, as an int does.
  if ((PyList_Check(other.ptr()) || PyTuple_Check(other.ptr())) &&
      &binary == &binaries[binary_named("multiply")]) {
    const Variable& own = as_variable(is_reflected ? b : a);
    if (own.is_scalar() && is_integer(own.type())) return nb::borrow(Py_NotImplemented);
  }
  if (is_operand(other)) return result_of(binary, a, b);
  if (binary.takes != Takes::equalities) return nb::borrow(Py_NotImplemented);
  return nb::module_::import_("kiln._host")
      .attr("compared")(&binary == &binaries[binary_named("equal")] ? "eq" : "ne", a, b);
}

nb::object updated(const Binary& binary, nb::handle a, nb::handle b) {
  Variable& target = as_variable(a);
  if (target.is_scalar() || !is_operand(b)) return operator_result(binary, a, b);
  if (target.uncounted()) {
    const std::optional<Masked> picked = call_uncounted(binary, a, b);
    if (picked && picked->values.type() == target.type() && target.uncounted()) {
      target.replace_uncounted(picked->values);
      return nb::borrow(a);
    }
  }
  assign_result(target, call(binary, a, b));
  return nb::borrow(a);
}

template <size_t binary, bool is_in_place, class... Modulus>
PyObject* apply_operator(PyObject* a, PyObject* b, Modulus... modulus) noexcept {
  return guarded([&] {
    if (((modulus != Py_None) || ...)) return nb::borrow(Py_NotImplemented);
    return is_in_place ? updated(binaries[binary], a, b) : operator_result(binaries[binary], a, b);
  });
}

template <size_t unary>
PyObject* apply_prefix(PyObject* x) noexcept {
  return guarded([&] { return result_of(unaries[unary], x); });
}

PyObject* compare(PyObject* a, PyObject* b, int relation) noexcept {
  // In the order of Python's numbers for them.
  constexpr std::array relations = {binary_named("less"),    binary_named("less_equal"),
                                    binary_named("equal"),   binary_named("not_equal"),
                                    binary_named("greater"), binary_named("greater_equal")};
  return guarded([&] { return operator_result(binaries[relations.at(relation)], a, b); });
}

template <size_t binary, class... Modulus>
void add_operator(Slots& slots, int plain, int in_place) {
  slots.push_back(slot(plain, apply_operator<binary, false, Modulus...>));
  slots.push_back(slot(in_place, apply_operator<binary, true, Modulus...>));
}

}  // namespace

void add_operators(Slots& slots) {
  add_operator<binary_named("add")>(slots, Py_nb_add, Py_nb_inplace_add);
  add_operator<binary_named("subtract")>(slots, Py_nb_subtract, Py_nb_inplace_subtract);
  add_operator<binary_named("multiply")>(slots, Py_nb_multiply, Py_nb_inplace_multiply);
  add_operator<binary_named("divide")>(slots, Py_nb_true_divide, Py_nb_inplace_true_divide);
  add_operator<binary_named("floor_divide")>(slots, Py_nb_floor_divide, Py_nb_inplace_floor_divide);
  add_operator<binary_named("remainder")>(slots, Py_nb_remainder, Py_nb_inplace_remainder);
  add_operator<binary_named("pow"), PyObject*>(slots, Py_nb_power, Py_nb_inplace_power);
  add_operator<binary_named("bitwise_and")>(slots, Py_nb_and, Py_nb_inplace_and);
  add_operator<binary_named("bitwise_or")>(slots, Py_nb_or, Py_nb_inplace_or);
  add_operator<binary_named("bitwise_xor")>(slots, Py_nb_xor, Py_nb_inplace_xor);
  add_operator<binary_named("bitwise_left_shift")>(slots, Py_nb_lshift, Py_nb_inplace_lshift);
  add_operator<binary_named("bitwise_right_shift")>(slots, Py_nb_rshift, Py_nb_inplace_rshift);
  slots.insert(slots.end(), {slot(Py_tp_richcompare, compare),
                             slot(Py_nb_absolute, apply_prefix<unary_named("abs")>),
                             slot(Py_nb_negative, apply_prefix<unary_named("negative")>),
                             slot(Py_nb_positive, apply_prefix<unary_named("positive")>),
                             slot(Py_nb_invert, apply_prefix<unary_named("bitwise_invert")>)});
}

void bind_elementwise(nb::module_& module) {
  for (const Unary& unary : unaries)
    module.def(unary.name, [entry = &unary](nb::handle x) { return result_of(*entry, x); });
  for (const Binary& binary : binaries) {
    module.def(binary.name, [entry = &binary](nb::handle x1, nb::handle x2) {
      return result_of(*entry, x1, x2);
    });
  }
  module.def(
      "where",
      [](nb::handle condition, nb::handle x1, nb::handle x2) {
        return result_among(where(condition, x1, x2), std::array{condition, x1, x2});
      },
      nb::arg().none(), nb::arg().none(), nb::arg().none());
  module.def("cast", [](nb::handle x, nb::handle dtype) {
    return result_like(cast(to_array(x), to_dtype(dtype)), x);
  });
  module.def("ldexp", [](nb::handle x1, nb::handle x2) {
    Device& device = device_among({x1, x2});
    const Array x = to_array(x1, &device);
    const Array exponent = to_array(x2, &device);
    check_together(x, exponent);
    working_type("ldexp's exponent", Takes::bits, exponent.type());
    const DType type = fitted(working_type("ldexp", Takes::real_floats, x.type()), device);
    const Array result = unlocked([&] { return times_power_of_two(cast(x, type), exponent); });
    return result_among(result, std::array{x1, x2});
  });
  module.def("make_complex", make_complex);
}

}  // namespace kiln::python
