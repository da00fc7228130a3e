// Element-wise functions and operators: NumPy's rules for types, over the engine's operations.
#include <ranges>

#include "ops/maths/maths.h"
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
  equalities,   // Integers are compared exactly, whatever their types.
  orders,       // The same, and no complex number.
};

struct Unary {
  const char* name;
  Takes takes;
  Array (*function)(const Array&);
  const char* method = nullptr;
};

struct Binary {
  const char* name;
  Takes takes;
  Array (*function)(const Array&, const Array&);
  const char* method = nullptr;
};

DType working_type(const char* name, Takes takes, DType type) {
  const auto require = [&](bool is_good, const char* wanted) {
    if (!is_good) fail(Error::type, "{} takes {}, not {}", name, wanted, name_of(type));
  };
  const DType counted = type == DType::b8 ? DType::s8 : type;
  switch (takes) {
    case Takes::numbers: require(type != DType::b8, "numbers"); return type;
    case Takes::orders:
    case Takes::reals: require(!is_complex(type), "real numbers"); return type;
    case Takes::integral: require(!is_complex(type), "real numbers"); return counted;
    case Takes::powers: return counted;
    case Takes::quotients: return is_floating(type) ? type : DType::f64;
    case Takes::real_floats: require(!is_complex(type), "real numbers"); return floating(type);
    case Takes::floats: return floating(type);
    case Takes::bits: require(!is_floating(type), "integers or bool"); return type;
    case Takes::shifts: require(!is_floating(type), "integers or bool"); return counted;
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

// A reduction drops its axes by a reshape, which the planner does not look through. So what follows
// is worked out in the reduction's own shape, where it can share that kernel.
std::optional<Shape> shape_before_dropping(const Array& x) {
  if (!x.node()->owes_work.load(std::memory_order_relaxed)) return std::nullopt;
  const auto lock = lock_graph();
  if (x.node()->operation.kind != Kind::reshape) return std::nullopt;
  const Shape& source = x.node()->inputs[0]->shape;
  const auto is_long = std::views::filter([](Index extent) { return extent != 1; });
  const bool has_dropped =
      source.size() > x.rank() && std::ranges::equal(source | is_long, x.shape() | is_long);
  return has_dropped ? std::optional(source) : std::nullopt;
}

Array converted_and_applied(const Unary& unary, const Array& x, DType type) {
  const auto shape = shape_before_dropping(x);
  if (!shape) return unary.function(cast(x, type));
  return reshape(unary.function(cast(reshape(x, *shape), type)), x.shape());
}

Array converted_and_applied(const Binary& binary, const Array& a, const Array& b, DType type) {
  const Array& larger = a.rank() >= b.rank() ? a : b;
  const Array& other = &larger == &a ? b : a;
  const bool are_alike = a.shape() == b.shape();
  auto shape = are_alike || other.rank() == 0 ? shape_before_dropping(larger) : std::nullopt;
  if (!shape && are_alike) shape = shape_before_dropping(other);
  if (!shape) return binary.function(cast(a, type), cast(b, type));
  const auto lifted = [&](const Array& x) {
    const bool is_plain_number = x.rank() == 0 && (!are_alike || known_value(x));
    return cast(is_plain_number ? x : reshape(x, *shape), type);
  };
  return reshape(binary.function(lifted(a), lifted(b)), larger.shape());
}

Array call(const Binary& binary, nb::handle x1, nb::handle x2) {
  Device& device = device_among({x1, x2});
  const Operand a(x1, device);
  const Operand b(x2, device);
  if (a.array && b.array) check_together(*a.array, *b.array);
  DType type = common_type(a, b);
  const bool needs_doubles = a.array && b.array && is_double(type);
  if (binary.takes == Takes::real_floats && a.array && b.array)
    type = promoted(floating(a.type), floating(b.type));
  if (binary.takes == Takes::equalities || binary.takes == Takes::orders) {
    if (a.array && b.array && is_integer(a.type) && is_integer(b.type) && is_floating(type))
      return compared_across_signs(binary, *a.array, *b.array);
    if ((a.array || b.array) && !(a.fits_in(type) && b.fits_in(type)))
      return compared_beyond_range(binary, a, b);
  }
  type = working_type(binary.name, binary.takes, type);
  if (!needs_doubles) type = fitted(type, device);
  if (binary.takes == Takes::powers && is_integer(type) && !b.array && b.number < nb::int_(0))
    fail(Error::argument, "the exponent is {}, but the base is an integer", nb::repr(x2).c_str());
  const Array first = a.array ? *a.array : a.as(type, device);
  const Array second = b.array ? *b.array : b.as(type, device);
  const Unlocked guard(may_launch(first, &second));
  return converted_and_applied(binary, first, second, type);
}

Array call(const Unary& unary, const Array& x) {
  const DType type = fitted(working_type(unary.name, unary.takes, x.type()), x.device());
  const Unlocked guard(may_launch(x));
  return converted_and_applied(unary, x, type);
}

Variable result_of(const Binary& binary, nb::handle x1, nb::handle x2) {
  return result_among(call(binary, x1, x2), std::array{x1, x2});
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

// A function of several steps rounds to float16 only at the end.
template <Array (*function)(const Array&, const Array&)>
Array compound(const Array& a, const Array& b) {
  if (a.type() != DType::f16) return function(a, b);
  return cast(function(cast(a, DType::f32), cast(b, DType::f32)), DType::f16);
}

Array add(const Array& a, const Array& b) { return a.type() == DType::b8 ? bit_or(a, b) : a + b; }
Array multiply(const Array& a, const Array& b) {
  return a.type() == DType::b8 ? bit_and(a, b) : a * b;
}
Array fmod(const Array& a, const Array& b) {
  const Array rest = truncated_remainder(a, b);
  return is_floating(a.type()) ? rest : select(is_zero(b), b, rest);
}
Array greater(const Array& a, const Array& b) { return less(b, a); }
Array greater_equal(const Array& a, const Array& b) { return less_equal(b, a); }

constexpr Unary unaries[] = {
    {"abs", Takes::anything, absolute, "abs"},
    {"negative", Takes::numbers, negate, "neg"},
    {"positive", Takes::numbers, [](const Array& x) { return x; }, "pos"},
    {"bitwise_invert", Takes::bits,
     [](const Array& x) { return x.type() == DType::b8 ? is_zero(x) : bit_not(x); }, "invert"},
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
    {"add", Takes::anything, add, "add"},
    {"subtract", Takes::numbers, ops::operator-, "sub"},
    {"multiply", Takes::anything, multiply, "mul"},
    {"divide", Takes::quotients, ops::operator/, "truediv"},
    {"floor_divide", Takes::integral, compound<floored_quotient>, "floordiv"},
    {"remainder", Takes::integral, compound<floored_remainder>, "mod"},
    {"fmod", Takes::integral, fmod},
    {"pow", Takes::powers, ops::pow, "pow"},
    {"bitwise_and", Takes::bits, bit_and, "and"},
    {"bitwise_or", Takes::bits, bit_or, "or"},
    {"bitwise_xor", Takes::bits, bit_xor, "xor"},
    {"bitwise_left_shift", Takes::shifts, shift_left, "lshift"},
    {"bitwise_right_shift", Takes::shifts, shift_right, "rshift"},
    {"logical_and", Takes::truths, bit_and},
    {"logical_or", Takes::truths, bit_or},
    {"logical_xor", Takes::truths, bit_xor},
    {"equal", Takes::equalities, ops::equal, "eq"},
    {"not_equal", Takes::equalities, ops::not_equal, "ne"},
    {"less", Takes::orders, ops::less, "lt"},
    {"less_equal", Takes::orders, ops::less_equal, "le"},
    {"greater", Takes::orders, greater, "gt"},
    {"greater_equal", Takes::orders, greater_equal, "ge"},
    {"maximum", Takes::reals, maximum_or_nan},
    {"minimum", Takes::reals, minimum_or_nan},
    {"fmax", Takes::reals, ops::maximum},
    {"fmin", Takes::reals, ops::minimum},
    {"atan2", Takes::real_floats, ops::atan2},
    {"hypot", Takes::real_floats, ops::hypot},
    {"copysign", Takes::real_floats, copy_sign},
    {"nextafter", Takes::real_floats, next_after},
    {"logaddexp", Takes::real_floats, compound<log_add_exp>},
};

void bind_operator(nb::class_<Variable>& array, const Binary* binary) {
  const auto define = [&](const char* prefix, const auto& work) {
    array.def(
        text("__{}{}__", prefix, binary->method).c_str(),
        [work, binary](nb::handle self, nb::handle other) -> nb::object {
          if (is_operand(other)) return work(self, other);
          if (binary->takes != Takes::equalities) return nb::borrow(Py_NotImplemented);
          return nb::module_::import_("kiln._host").attr("compared")(binary->method, self, other);
        },
        nb::arg().none(), nb::is_operator());
  };
  define("", [binary](nb::handle a, nb::handle b) { return nb::cast(result_of(*binary, a, b)); });
  if (binary->takes == Takes::equalities || binary->takes == Takes::orders) return;
  define("r", [binary](nb::handle b, nb::handle a) { return nb::cast(result_of(*binary, a, b)); });
  define("i", [binary](nb::handle a, nb::handle b) {
    auto& target = nb::cast<Variable&>(a);
    if (target.is_scalar()) return nb::cast(result_of(*binary, a, b));
    assign_result(target, call(*binary, a, b));
    return nb::borrow(a);
  });
}

}  // namespace

void bind_elementwise(nb::module_& module, nb::class_<Variable>& array) {
  for (const Unary& unary : unaries) {
    const auto function = [entry = &unary](nb::handle x) {
      return result_among(call(*entry, to_array(x)), {&x, 1});
    };
    module.def(unary.name, function);
    if (unary.method != nullptr) array.def(text("__{}__", unary.method).c_str(), function);
  }
  for (const Binary& binary : binaries) {
    module.def(binary.name, [entry = &binary](nb::handle x1, nb::handle x2) {
      return result_of(*entry, x1, x2);
    });
    if (binary.method != nullptr) bind_operator(array, &binary);
  }
  module.def("where", [](nb::handle condition, nb::handle x1, nb::handle x2) {
    return result_among(where(condition, x1, x2), std::array{condition, x1, x2});
  });
  module.def("cast", [](nb::handle x, nb::handle dtype) {
    return result_like(cast(to_array(x), to_dtype(dtype)), x);
  });
  module.def("make_complex", make_complex);
}

}  // namespace kiln::python
