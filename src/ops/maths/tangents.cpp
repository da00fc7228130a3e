#include "ops/maths/tangents.h"

#include <numbers>

#include "base/error.h"

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Value;

// The derivative of lgamma: Stirling's series, after a reflection and eight steps upwards.
Value digamma(Value x) {
  const Value is_left = x < 0.5;
  Value z = select(is_left, 1 - x, x);
  Value steps = 1 / z;
  for (int step = 1; step < 8; ++step) steps = steps + 1 / (z + step);
  z = z + 8;
  const Value inverse_square = 1 / (z * z);
  Value series = like(x, 0);
  for (const double factor :
       {1.0 / 12, -691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12})
    series = (series + factor) * inverse_square;
  const Value right = apply(Op::log, z) - 0.5 / z - series - steps;
  const Value angle = (x - apply(Op::round, x)) * std::numbers::pi;
  return select(is_left, right - std::numbers::pi * apply(Op::cos, angle) / apply(Op::sin, angle),
                right);
}

Value of_function(Op op, Value x, Value t, Value result) {
  const auto bell = [&] { return 2 * std::numbers::inv_sqrtpi * apply(Op::exp, -(x * x)); };
  switch (op) {
    case Op::floor:
    case Op::ceil:
    case Op::trunc:
    case Op::round: return {};
    case Op::fabs: return select(equal(x, 0), 0, select(x < 0, -t, t));
    case Op::sqrt: return t / (2 * result);
    case Op::rsqrt: return t * (-0.5 * result / x);
    case Op::cbrt: return t / (3 * result * result);
    case Op::exp: return t * result;
    case Op::expm1: return t * apply(Op::exp, x);
    case Op::log: return t / x;
    case Op::log1p: return t / (1 + x);
    case Op::log2: return t * std::numbers::log2e / x;
    case Op::log10: return t * std::numbers::log10e / x;
    case Op::sin: return t * apply(Op::cos, x);
    case Op::cos: return -t * apply(Op::sin, x);
    case Op::tan: return t * (1 + result * result);
    case Op::asin: return t / apply(Op::sqrt, (1 - x) * (1 + x));
    case Op::acos: return -t / apply(Op::sqrt, (1 - x) * (1 + x));
    case Op::atan: return t / (1 + x * x);
    case Op::sinh: return t * apply(Op::cosh, x);
    case Op::cosh: return t * apply(Op::sinh, x);
    case Op::tanh: return t * ((1 - result) * (1 + result));
    case Op::asinh: return t / apply(Op::hypot, x, 1);
    case Op::acosh: return t / (apply(Op::sqrt, x - 1) * apply(Op::sqrt, x + 1));
    case Op::atanh: return t / ((1 - x) * (1 + x));
    case Op::erf: return t * bell();
    case Op::erfc: return -t * bell();
    case Op::tgamma: return t * result * digamma(x);
    case Op::lgamma: return t * digamma(x);
    default: fail(Error::not_supported, "{} has no derivative", op);
  }
}

}  // namespace

Value sum_of(Value a, Value b) {
  if (!a.exists() || !b.exists()) return a.exists() ? a : b;
  return a + b;
}

Value either(Value condition, Value chosen, Value otherwise) {
  if (!chosen.exists() && !otherwise.exists()) return {};
  return select(condition, chosen.exists() ? chosen : like(otherwise, 0),
                otherwise.exists() ? otherwise : like(chosen, 0));
}

// Numbers pass, since the second derivative needs them where the factor happens to be 0.
Value guarded(Value factor, Value part) {
  return part.exists() ? select(not_equal(factor, 0) | equal(part, part), part, 0) : part;
}

Value tangent_of(Op op, const Dual& a, const Dual& b, Value result) {
  const bool has_finite_slope =
      op == Op::add || op == Op::sub || op == Op::min || op == Op::max || op == Op::fabs;
  if ((a.is_masked || b.is_masked) && !has_finite_slope) {
    const auto share = [&](const Dual& own, const Dual& first, const Dual& second) {
      if (!own.tangent.exists()) return Value();
      const Value part = tangent_of(op, first, second, result);
      return own.is_masked ? guarded(own.tangent, part) : part;
    };
    return sum_of(share(a, {a.value, a.tangent}, {b.value}),
                  share(b, {a.value}, {b.value, b.tangent}));
  }
  const Value x = a.value;
  const Value y = b.value;
  // Each of the two gives what follows from one operand's tangent.
  const auto both = [&](const auto& of_first, const auto& of_second) {
    return sum_of(a.tangent.exists() ? of_first(a.tangent) : Value(),
                  b.tangent.exists() ? of_second(b.tangent) : Value());
  };
  const auto same = [](Value t) { return t; };
  switch (op) {
    case Op::add: return both(same, same);
    case Op::sub: return both(same, [](Value t) { return -t; });
    case Op::mul: return both([&](Value t) { return t * y; }, [&](Value t) { return t * x; });
    case Op::div:
      return both([&](Value t) { return t / y; }, [&](Value t) { return -t * (result / y); });
    case Op::rem:
    case Op::remainder:
      return both(same, [&](Value t) { return t * apply(Op::round, (result - x) / y); });
    case Op::min:
    case Op::max:
      return either(equal(x, y), 0.5 * both(same, same),
                    either(equal(result, x), a.tangent, b.tangent));
    case Op::pow:
      // At a base of 0, neither 0 * pow(0, -1) nor 0 * log(0) may give NaN.
      return both(
          [&](Value t) {
            return t * (y * apply(Op::pow, x, select(equal(x, 0) & equal(y, 0), 0, y - 1)));
          },
          [&](Value t) { return t * (result * apply(Op::log, select(equal(x, 0), 1, x))); });
    case Op::atan2: {
      const Value size = apply(Op::hypot, x, y);
      return both([&](Value t) { return t * (y / size); },
                  [&](Value t) { return -t * (x / size); }) /
             size;
    }
    case Op::hypot: {
      const Value size = select(equal(result, 0), 1, result);
      return select(
          equal(result, 0), 0,
          both([&](Value t) { return t * (x / size); }, [&](Value t) { return t * (y / size); }));
    }
    case Op::copysign:
      return both(
          [&](Value t) { return t * apply(Op::copysign, 1, x) * apply(Op::copysign, 1, y); },
          [](Value /*t*/) { return Value(); });
    default: return of_function(op, x, a.tangent, result);
  }
}

}  // namespace kiln::ops
