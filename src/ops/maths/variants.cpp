#include "ops/maths/variants.h"

#include <numbers>

#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"
#include "ops/maths/representation.h"

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Value;

bool is_signed(DType type) { return is_floating(type) || is_signed_integer(type); }

Array is_negative(const Array& x) { return less(x, scalar_like(x, 0)); }

// Whether cutting the quotient towards 0, which left this remainder, has raised it.
Array was_raised(const Array& remainder, const Array& divisor) {
  return logical_and(remainder, not_equal(is_negative(remainder), is_negative(divisor)));
}

// Only a zero changes. It is a subtraction, so that a gradient passes.
Array with_sign_of_zero(const Array& x, const Array& sign) {
  const Array zero = select(sign_bit(sign), scalar_like(x, -0.0), scalar_like(x, 0));
  return zero - (scalar_like(x, 0) - x);
}

// A NaN in any part makes it false.
template <Op op>
Array in_order_of_parts(const Array& a, const Array& b) {
  const auto formula = [](Number x, Number y) {
    const Value has_no_nan = ir::equal(x.imag, x.imag) & ir::equal(y.imag, y.imag);
    return select(ir::equal(x.real, y.real), apply(op, x.imag, y.imag),
                  (x.real < y.real) & has_no_nan);
  };
  return elementwise(describe(op), DType::b8, formula, a, b);
}

// Of complex numbers. `a` is chosen if it is as good as `b`, or if `decider` is NaN.
template <Op op>
Array extreme_by_parts(const Array& a, const Array& b, const Array& decider) {
  const Array is_good = op == Op::min ? comes_before_or_equals(a, b) : comes_before_or_equals(b, a);
  return select(logical_or(is_good, is_nan(decider)), a, b);
}

// The greater of the two, and the other minus that.
std::pair<Array, Array> greater_and_gap(const Array& a, const Array& b) {
  const Array ascends = less(a, b);
  const Array high = select(ascends, b, a);
  const Array low = select(ascends, a, b);
  return {high, select(logical_and(is_infinite(high), equal(a, b)), scalar_like(a, 0), low - high)};
}

template <Op op>
Array extreme_or_nan(const Array& a, const Array& b) {
  if (is_complex(a.type())) return extreme_by_parts<op>(a, b, a);
  const auto formula = [](Number first, Number second) {
    const Value x = first.real;
    const Value y = second.real;
    if (!is_floating(x.type())) return apply(op, x, y);
    return select(ir::equal(x, x) & ir::equal(y, y), apply(op, x, y), x + y);
  };
  return elementwise(describe(op), a.type(), formula, a, b);
}

}  // namespace

Array negate(const Array& x) {
  return constant(x.device(), Scalar::of({-0.0, -0.0}, x.type()), {}) - x;
}

Array absolute(const Array& x) {
  if (is_floating(x.type())) return magnitude(x);
  return is_signed(x.type()) ? select(is_negative(x), negate(x), x) : x;
}

Array signum(const Array& x) {
  const Array zero = scalar_like(x, 0);
  if (is_complex(x.type())) return select(is_zero(x), zero, x / cast(magnitude(x), x.type()));
  const Array sign = cast(less(zero, x), x.type()) - cast(is_negative(x), x.type());
  return is_floating(x.type()) ? select(is_nan(x), x, sign) : sign;
}

Array is_finite(const Array& x) { return is_zero(x - x); }

Array floored_quotient(const Array& a, const Array& b) {
  if (!is_signed(a.type())) return a / b;
  const Array remainder = truncated_remainder(a, b);
  const Array excess = cast(was_raised(remainder, b), a.type());
  if (!is_floating(a.type())) return select(is_zero(b), b, a / b - excess);
  // Flooring a / b would be wrong where that has been rounded up to a whole number.
  const Array whole = apply(Op::round, (a - remainder) / b) - excess;
  return select(is_zero(b), a / b, with_sign_of_zero(whole, a / b));
}

Array floored_remainder(const Array& a, const Array& b) {
  Array remainder = truncated_remainder(a, b);
  if (is_signed(a.type())) remainder = select(was_raised(remainder, b), remainder + b, remainder);
  return is_floating(a.type()) ? with_sign_of_zero(remainder, b) : select(is_zero(b), b, remainder);
}

Array comes_before(const Array& a, const Array& b) {
  return is_complex(a.type()) ? in_order_of_parts<Op::less>(a, b) : less(a, b);
}

Array comes_before_or_equals(const Array& a, const Array& b) {
  return is_complex(a.type()) ? in_order_of_parts<Op::less_equal>(a, b) : less_equal(a, b);
}

Array minimum_or_nan(const Array& a, const Array& b) { return extreme_or_nan<Op::min>(a, b); }
Array maximum_or_nan(const Array& a, const Array& b) { return extreme_or_nan<Op::max>(a, b); }

Array minimum_of_numbers(const Array& a, const Array& b) {
  return is_complex(a.type()) ? extreme_by_parts<Op::min>(a, b, b) : minimum(a, b);
}

Array maximum_of_numbers(const Array& a, const Array& b) {
  return is_complex(a.type()) ? extreme_by_parts<Op::max>(a, b, b) : maximum(a, b);
}

Array round_to_even(const Array& x) {
  const Array away = apply(Op::round, x);
  const Array half = scalar_like(x, 0.5);
  const Array even = apply(Op::round, x * half) * scalar_like(x, 2);
  return select(equal(magnitude(away - x), half), even, away);
}

Array copy_sign(const Array& size, const Array& sign) {
  const auto formula = [](Number x, Number y) { return apply(Op::copysign, x.real, y.real); };
  return elementwise(describe(Op::copysign), size.type(), formula, size, sign);
}

// Neighbouring floats of one sign have neighbouring bits.
Array next_after(const Array& from, const Array& towards) {
  static const Formula formula = {
      "next_after", [](std::span<const Number> operands, DType type) -> Number {
        const Value x = operands[0].real;
        const Value y = operands[1].real;
        const int width = 8 * size_of(type);
        const DType word = width == 64   ? DType::u64
                           : width == 32 ? DType::u32
                           : width == 16 ? DType::u16
                                         : DType::u8;
        const Value bits = cast(bit_cast(cast(x, type), word), widened(word));
        const Value least = select(y < 0, like(bits, (uint64_t{1} << (width - 1)) + 1), 1);
        const Value next =
            select(ir::equal(x, 0), least, select(ir::equal(x<y, x> 0), bits + 1, bits - 1));
        const Value moved = cast(bit_cast(cast(next, word), type), x.type());
        return select((x < y) | (x > y), moved, select(ir::equal(x, y), y, x + y));
      }};
  return map(formula, from.type(), {&from, &towards});
}

Array log_add_exp(const Array& a, const Array& b) {
  const auto [high, gap] = greater_and_gap(a, b);
  return high + apply(Op::log1p, apply(Op::exp, gap));
}

Array log_add_exp2(const Array& a, const Array& b) {
  const auto [high, gap] = greater_and_gap(a, b);
  return high + apply(Op::log1p, power_of_two(gap)) / scalar_like(a, std::numbers::ln2);
}

}  // namespace kiln::ops
