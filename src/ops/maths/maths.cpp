#include "ops/maths/maths.h"

#include <limits>

#include "ops/maths/derivatives.h"
#include "ops/maths/elementwise.h"

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Value;

template <Op op>
Array binary(DType type, const Array& a, const Array& b) {
  return arithmetic(
      describe(op), type, [](Number x, Number y) { return apply(op, rank_of(x), rank_of(y)); }, a,
      b);
}

template <Op op>
Array bitwise(const Array& a, const Array& b) {
  const auto formula = [](Number first, Number second) {
    const auto [x, y] = alike(first, second);
    return apply(op, x.real, y.real);
  };
  return elementwise<true>(describe(op), a.type(), formula, a, b);
}

template <Op op>
Array logical(const Array& a, const Array& b) {
  const auto formula = [](Number x, Number y) { return apply(op, is_nonzero(x), is_nonzero(y)); };
  return elementwise(op == Op::bit_and ? "and" : "or", DType::b8, formula, a, b);
}

template <Op op>
Array extreme(const Array& a, const Array& b) {
  const auto formula = [](Number x, Number y) -> Number {
    if (!x.is_complex()) return apply(op, x.real, y.real);
    const Value first = rank_of(x);
    return choose(ir::equal(apply(op, first, rank_of(y)), first), x, y);
  };
  return arithmetic(describe(op), a.type(), formula, a, b);
}

template <Op op>
Array shifted(const Array& x, const Array& count) {
  const auto formula = [](Number bits, Number places) {
    const Value wide = cast(bits.real, widened(bits.real.type()));
    const int width = 8 * size_of(wide.type());
    const Value by = cast(places.real, wide.type());
    const Value gone = op == Op::shift_right ? (wide >> (width - 1)) >> 1 : like(wide, 0);
    return ir::select(cast(by, width == 64 ? DType::u64 : DType::u32) < width, apply(op, wide, by),
                      gone);
  };
  return arithmetic(describe(op), x.type(), formula, x, count);
}

Array repeated_product(const Array& base, int count) {
  if (count == 1) return base;
  const Array root = repeated_product(base, count / 2);
  return count % 2 == 0 ? root * root : root * root * base;
}

// One formula for each of the kernel language's functions from `first` on.
template <Op first, size_t... offset>
auto function_formulas(std::index_sequence<offset...> /*offsets*/) {
  return std::array{Formula{describe(static_cast<Op>(static_cast<size_t>(first) + offset)),
                            [](std::span<const Number> x, DType /*result*/) {
                              return evaluate_function(
                                  static_cast<Op>(static_cast<size_t>(first) + offset), x[0]);
                            }}...};
}

}  // namespace

Array cast(const Array& x, DType type) {
  if (x.type() == type) return x;
  if (type == DType::b8) return nonzero(x);
  return arithmetic(
      "cast", type, [](Number z) { return z; }, x);
}

Array narrowed(const Array& x, DType type) {
  if (type != DType::b8 || x.type() == type) return cast(x, type);
  const Array bytes = cast(x, DType::u8);
  return map(identity_formula, type, {&bytes});
}

Array integer_like(const Array& model, int64_t value) {
  return constant(model.device(), Scalar::of_integer(value, model.type()), {});
}

Array scalar_like(const Array& model, double value) {
  return constant(model.device(), Scalar::of(value, model.type()), {});
}

Array operator+(const Array& a, const Array& b) {
  return arithmetic(
      "add", a.type(), [](Number x, Number y) { return x + y; }, a, b);
}

Array operator-(const Array& a, const Array& b) {
  return arithmetic(
      "sub", a.type(), [](Number x, Number y) { return x - y; }, a, b);
}

Array operator*(const Array& a, const Array& b) {
  return arithmetic(
      "mul", a.type(), [](Number x, Number y) { return x * y; }, a, b);
}

Array operator/(const Array& a, const Array& b) {
  if (is_traced(a, b) && is_complex(a.type())) return traced::divide(a, b);
  return arithmetic(
      "div", a.type(), [](Number x, Number y) { return x / y; }, a, b);
}

Array truncated_remainder(const Array& a, const Array& b) {
  return binary<Op::rem>(a.type(), a, b);
}

Array nearest_remainder(const Array& a, const Array& b) {
  return is_floating(a.type()) ? binary<Op::remainder>(a.type(), a, b) : truncated_remainder(a, b);
}

Array pow(const Array& base, const Array& exponent) {
  if (const auto known = known_value(exponent)) {
    // Products of complex numbers are quicker than logarithms, and exact for whole parts.
    const double most = is_complex(base.type()) ? 64 : 2;
    const double count = std::clamp(std::round(known->value().real()), 2.0, most);
    const auto shape = broadcast_shape(base.shape(), exponent.shape());
    if (known->value() == count && shape)
      return broadcast(repeated_product(base, static_cast<int>(count)), *shape);
  }
  if (is_traced(base, exponent) && is_complex(base.type())) return traced::pow(base, exponent);
  return arithmetic(
      "pow", base.type(), [](Number x, Number y) { return power(x, y); }, base, exponent);
}

Array minimum(const Array& a, const Array& b) { return extreme<Op::min>(a, b); }
Array maximum(const Array& a, const Array& b) { return extreme<Op::max>(a, b); }

Array select(const Array& condition, const Array& chosen, const Array& otherwise) {
  const auto formula = [](Number test, Number first, Number second) {
    const auto [x, y] = alike(first, second);
    return choose(is_nonzero(test), x, y);
  };
  return elementwise<true>("select", chosen.type(), formula, condition, chosen, otherwise);
}

Array less(const Array& a, const Array& b) { return binary<Op::less>(DType::b8, a, b); }
Array less_equal(const Array& a, const Array& b) { return binary<Op::less_equal>(DType::b8, a, b); }

Array equal(const Array& a, const Array& b) {
  return arithmetic(
      "equal", DType::b8, [](Number x, Number y) { return are_equal(x, y); }, a, b);
}

Array not_equal(const Array& a, const Array& b) {
  return arithmetic(
      "not_equal", DType::b8, [](Number x, Number y) { return !are_equal(x, y); }, a, b);
}

Array logical_and(const Array& a, const Array& b) { return logical<Op::bit_and>(a, b); }
Array logical_or(const Array& a, const Array& b) { return logical<Op::bit_or>(a, b); }

Array nonzero(const Array& x) {
  return elementwise(
      "nonzero", DType::b8, [](Number z) { return is_nonzero(z); }, x);
}

Array is_zero(const Array& x) {
  return elementwise(
      "is_zero", DType::b8, [](Number z) { return !is_nonzero(z); }, x);
}

Array is_nan(const Array& x) { return not_equal(x, x); }

Array replace_nan(const Array& x, double value) {
  return is_floating(x.type()) ? select(is_nan(x), scalar_like(x, value), x) : x;
}

Array is_infinite(const Array& x) {
  const auto formula = [](Number z) {
    const auto test = [](Value part) {
      if (!is_floating(part.type())) return part.builder->integer(0, DType::b8);
      return ir::equal(apply(Op::fabs, part), std::numeric_limits<double>::infinity());
    };
    return z.is_complex() ? test(z.real) | test(z.imag) : test(z.real);
  };
  return elementwise("is_infinite", DType::b8, formula, x);
}

Array bit_and(const Array& a, const Array& b) { return bitwise<Op::bit_and>(a, b); }
Array bit_or(const Array& a, const Array& b) { return bitwise<Op::bit_or>(a, b); }
Array bit_xor(const Array& a, const Array& b) { return bitwise<Op::bit_xor>(a, b); }

Array bit_not(const Array& x) {
  return arithmetic(
      "bit_not", x.type(), [](Number z) { return z.real ^ -1; }, x);
}

Array shift_left(const Array& x, const Array& count) { return shifted<Op::shift_left>(x, count); }
Array shift_right(const Array& x, const Array& count) { return shifted<Op::shift_right>(x, count); }

Array apply(Op function, const Array& x) {
  if (is_traced(x) && is_complex(x.type())) return traced::apply(function, x);
  constexpr auto first = static_cast<size_t>(Op::fabs);
  static const auto formulas =
      function_formulas<Op::fabs>(std::make_index_sequence<static_cast<size_t>(Op::pow) - first>());
  return map(formulas.at(static_cast<size_t>(function) - first), x.type(), {&x});
}

Array atan2(const Array& y, const Array& x) { return binary<Op::atan2>(y.type(), y, x); }
Array hypot(const Array& a, const Array& b) { return binary<Op::hypot>(a.type(), a, b); }

Array sigmoid(const Array& x) {
  if (is_traced(x)) return traced::sigmoid(x);
  return elementwise(
      "sigmoid", x.type(), [](Number z) { return 1 / (1 + apply(Op::exp, -z.real)); }, x);
}

Array sign_bit(const Array& x) {
  return elementwise(
      "sign_bit", DType::b8, [](Number z) { return apply(Op::copysign, 1, z.real) < 0; }, x);
}

Array make_complex(const Array& real, const Array& imag) {
  const auto formula = [](Number x, Number y) { return Number(x.real, y.real); };
  return elementwise("complex", complex_type(real.type()), formula, real, imag);
}

Array conjugate(const Array& x) {
  if (!is_complex(x.type())) return x;
  return elementwise(
      "conjugate", x.type(), [](Number z) { return Number(z.real, -z.imag); }, x);
}

Array real_part(const Array& x) { return cast(x, real_type(x.type())); }

Array imaginary_part(const Array& x) {
  if (!is_complex(x.type())) return constant(x.device(), {x.type()}, x.shape());
  return elementwise(
      "imag", real_type(x.type()), [](Number z) { return z.imag; }, x);
}

Array magnitude(const Array& x) {
  if (!is_complex(x.type())) return apply(Op::fabs, x);
  return elementwise(
      "magnitude", real_type(x.type()), [](Number z) { return rank_of(z); }, x);
}

}  // namespace kiln::ops
