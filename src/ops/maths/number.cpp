// The inverse functions follow Kahan's formulas, which keep the signs of zeros along branch cuts.
// Infinities and NaN give what Annex G of the C standard says.
#include "ops/maths/number.h"

#include <limits>
#include <numbers>

#include "base/error.h"

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Value;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double right_angle = std::numbers::pi / 2;

Value is_unbounded(Value x) { return equal(apply(Op::fabs, x), infinity); }
Value is_unbounded(const Number& z) { return is_unbounded(z.real) | is_unbounded(z.imag); }
// Its sine and cosine are NaN.
Value is_no_angle(Value x) { return !(apply(Op::fabs, x) < infinity); }

Number times_i(const Number& z) { return {-z.imag, z.real}; }
Number over_i(const Number& z) { return {z.imag, -z.real}; }

Number complex_sqrt(const Number& z) {
  const Value larger = apply(Op::sqrt, apply(Op::fabs, z.real) * 0.5 + rank_of(z) * 0.5);
  const Value smaller = select(equal(larger, 0), larger, apply(Op::fabs, z.imag) / (larger * 2));
  const Value is_left = z.real < 0;
  return choose(is_unbounded(z.imag), {like(larger, infinity), z.imag},
                {select(is_left, smaller, larger),
                 apply(Op::copysign, select(is_left, larger, smaller), z.imag)});
}

// A zero factor wins over an infinite one, so that a real argument gives a real result.
Value scaled(Value factor, Value x) { return select(equal(factor, 0), factor, factor * x); }

Number complex_exp(const Number& z) {
  const Value size = apply(Op::exp, z.real);
  return choose(is_unbounded(z.real) & is_no_angle(z.imag),
                {size, select(z.real < 0, apply(Op::copysign, 0, z.imag), z.imag - z.imag)},
                {size * apply(Op::cos, z.imag), scaled(apply(Op::sin, z.imag), size)});
}

Number complex_log(const Number& z) {
  return {apply(Op::log, rank_of(z)), apply(Op::atan2, z.imag, z.real)};
}

Number complex_expm1(const Number& z) {
  const Value half_sine = apply(Op::sin, z.imag * 0.5);
  const Value real = apply(Op::expm1, z.real) * apply(Op::cos, z.imag) - 2 * half_sine * half_sine;
  const Number plain = complex_exp(z);
  return {select(is_unbounded(z.real), plain.real - 1, real), plain.imag};
}

Number complex_log1p(const Number& z) {
  const Number plain = complex_log({1 + z.real, z.imag});
  const Value near_zero = 0.5 * apply(Op::log1p, z.real * (2 + z.real) + z.imag * z.imag);
  return {select(rank_of(z) < 0.5, near_zero, plain.real), plain.imag};
}

Number times(const Number& z, double factor) { return {z.real * factor, z.imag * factor}; }

Number complex_sinh(const Number& z) {
  const Value is_settled = (equal(z.real, 0) | is_unbounded(z.real)) & is_no_angle(z.imag);
  return {select(is_settled, z.real, apply(Op::sinh, z.real) * apply(Op::cos, z.imag)),
          scaled(apply(Op::sin, z.imag), apply(Op::cosh, z.real))};
}

Number complex_cosh(const Number& z) {
  const Value cosh = apply(Op::cosh, z.real);
  const Value sinh =
      select(equal(z.imag, 0), apply(Op::copysign, 1, z.real), apply(Op::sinh, z.real));
  const Value is_lost = is_no_angle(z.imag);
  return {select(is_lost & is_unbounded(z.real), cosh, cosh * apply(Op::cos, z.imag)),
          select(is_lost & equal(z.real, 0), 0, apply(Op::sin, z.imag) * sinh)};
}

Number complex_tanh(const Number& z) {
  // Beyond this the real part has settled at 1, and squaring would soon overflow.
  const Value is_far = apply(Op::fabs, z.real) > 20;
  const Value tangent = apply(Op::tan, z.imag);
  const Value secant_squared = 1 + tangent * tangent;
  const Value sinh = apply(Op::sinh, z.real);
  const Value divisor = 1 + secant_squared * sinh * sinh;
  const Value real = secant_squared * apply(Op::sqrt, 1 + sinh * sinh) * sinh / divisor;
  const Value is_lost = is_no_angle(z.imag);
  const Value is_one = (is_far & !is_lost) | is_unbounded(z.real);
  const Value is_real = equal(z.imag, 0) | (is_unbounded(z.real) & is_lost);
  return {select(is_one, apply(Op::copysign, 1, z.real), select(equal(z.real, 0), z.real, real)),
          select(is_real, apply(Op::copysign, 0, z.imag), tangent / divisor)};
}

Number complex_asin(const Number& z) {
  const Number a = complex_sqrt({1 - z.real, -z.imag});
  const Number b = complex_sqrt({1 + z.real, z.imag});
  const Value is_far = is_unbounded(z);
  const Value side = select(is_far, apply(Op::fabs, z.imag), a.real * b.real - a.imag * b.imag);
  return {select(equal(z.real, 0), z.real, apply(Op::atan2, z.real, side)),
          select(is_far, apply(Op::copysign, infinity, z.imag),
                 apply(Op::asinh, a.real * b.imag - a.imag * b.real))};
}

Number complex_acos(const Number& z) {
  const Number a = complex_sqrt({1 - z.real, -z.imag});
  const Number b = complex_sqrt({1 + z.real, z.imag});
  const Value is_far = is_unbounded(z);
  const Value angle = apply(Op::atan2, select(is_far, apply(Op::fabs, z.imag), a.real),
                            select(is_far, z.real, b.real));
  return {select(equal(z.real, 0), right_angle, select(is_far, angle, 2 * angle)),
          select(is_far, -apply(Op::copysign, infinity, z.imag),
                 apply(Op::asinh, b.real * a.imag - b.imag * a.real))};
}

Number complex_acosh(const Number& z) {
  const Number turned = complex_acos(z);
  return {apply(Op::fabs, turned.imag), apply(Op::copysign, turned.real, z.imag)};
}

Number complex_atanh(const Number& z) {
  const Value x = apply(Op::fabs, z.real);
  const Value y_squared = z.imag * z.imag;
  const Value real = 0.25 * apply(Op::log1p, 4 * x / ((1 - x) * (1 - x) + y_squared));
  const Value is_far = is_unbounded(z);
  return {apply(Op::copysign, select(is_far | equal(x, 0), 0, real), z.real),
          select(is_far & equal(z.imag, z.imag), apply(Op::copysign, right_angle, z.imag),
                 0.5 * apply(Op::atan2, 2 * z.imag, (1 - x) * (1 + x) - y_squared))};
}

// By squaring, so it is exact wherever the result fits. A negative exponent truncates to 0 unless
// the base is 1 or -1.
Value integer_power(Value base, Value exponent) {
  ir::Builder& builder = *base.builder;
  const DType type = widened(base.type());
  base = cast(base, type);
  exponent = cast(exponent, type);
  const Value is_negative = exponent < 0;
  const ir::Variable result = builder.variable(like(base, 1));
  const ir::Variable square = builder.variable(base);
  const ir::Variable bits = builder.variable(select(is_negative, exponent & 1, exponent));
  builder.repeat_while([&] { return not_equal(bits.get(), 0); },
                       [&] {
                         const Value factor = square.get();
                         const Value left = bits.get();
                         result.set(result.get() * select(equal(left & 1, 1), factor, 1));
                         square.set(factor * factor);
                         bits.set(left >> 1);
                       });
  return select(is_negative & not_equal(base, 1) & not_equal(base, -1), 0, result.get());
}

}  // namespace

Number operator+(const Number& a, const Number& b) {
  return {a.real + b.real, a.is_complex() ? a.imag + b.imag : Value()};
}

Number operator-(const Number& a, const Number& b) {
  return {a.real - b.real, a.is_complex() ? a.imag - b.imag : Value()};
}

Number operator*(const Number& a, const Number& b) {
  if (!a.is_complex()) return a.real * b.real;
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

// Smith's method, which squares nothing and so overflows only if the result does.
Number operator/(const Number& a, const Number& b) {
  if (!a.is_complex()) return a.real / b.real;
  const Value is_steep = apply(Op::fabs, b.imag) > apply(Op::fabs, b.real);
  const Number top = choose(is_steep, over_i(a), a);
  const Number bottom = choose(is_steep, over_i(b), b);
  const Value ratio = select(equal(bottom.imag, 0), bottom.imag, bottom.imag / bottom.real);
  const Value divisor = bottom.real + bottom.imag * ratio;
  return {(top.real + scaled(ratio, top.imag)) / divisor,
          (top.imag - scaled(ratio, top.real)) / divisor};
}

Number choose(Value condition, const Number& chosen, const Number& otherwise) {
  return {select(condition, chosen.real, otherwise.real),
          chosen.is_complex() ? select(condition, chosen.imag, otherwise.imag) : Value()};
}

Value are_equal(const Number& a, const Number& b) {
  const Value real = equal(a.real, b.real);
  return a.is_complex() ? real & equal(a.imag, b.imag) : real;
}

Value is_nonzero(const Number& x) {
  const Value real = cast(x.real, DType::b8);
  return x.is_complex() ? real | cast(x.imag, DType::b8) : real;
}

Value rank_of(const Number& x) {
  return x.is_complex() ? apply(Op::hypot, x.real, x.imag) : x.real;
}

Number power(const Number& base, const Number& exponent) {
  if (!is_floating(base.real.type())) return integer_power(base.real, exponent.real);
  if (!base.is_complex()) return apply(Op::pow, base.real, exponent.real);
  const Number general = complex_exp(exponent * complex_log(base));
  const Value zero = like(base.real, 0);
  const Number of_zero = choose(exponent.real > 0, {zero, zero}, general);
  return choose(is_nonzero(exponent), choose(is_nonzero(base), general, of_zero),
                {like(zero, 1), zero});
}

bool has_complex_form(Op function) {
  return function == Op::sqrt || function == Op::exp || function == Op::log ||
         (function >= Op::sin && function <= Op::atanh);
}

Number evaluate_function(Op function, const Number& x) {
  if (!x.is_complex()) return apply(function, x.real);
  switch (function) {
    case Op::sqrt: return complex_sqrt(x);
    case Op::exp: return complex_exp(x);
    case Op::expm1: return complex_expm1(x);
    case Op::log: return complex_log(x);
    case Op::log1p: return complex_log1p(x);
    case Op::log2: return times(complex_log(x), std::numbers::log2e);
    case Op::log10: return times(complex_log(x), std::numbers::log10e);
    case Op::sin: return over_i(complex_sinh(times_i(x)));
    case Op::cos: return complex_cosh(times_i(x));
    case Op::tan: return over_i(complex_tanh(times_i(x)));
    case Op::asin: return complex_asin(x);
    case Op::acos: return complex_acos(x);
    case Op::atan: return over_i(complex_atanh(times_i(x)));
    case Op::sinh: return complex_sinh(x);
    case Op::cosh: return complex_cosh(x);
    case Op::tanh: return complex_tanh(x);
    case Op::asinh: return over_i(complex_asin(times_i(x)));
    case Op::acosh: return complex_acosh(x);
    case Op::atanh: return complex_atanh(x);
    default: bug("{} has no complex form", function);
  }
}

}  // namespace kiln::ops
