#include "backends/cpu/llvm/arithmetic.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/scalar.h"

namespace kiln::cpu::llvm {
namespace {

using ir::Op;

Writer& writer() { return Writer::current(); }

Value number(double value, DType type) { return constant_bits(encode(value, type), type); }

Value converted(const char* how, const Value& x, DType type) {
  if (type_name(x.type) == type_name(type)) return {type, x.width, x.name, x.is_constant};
  return writer().make(type, x.width, "{} {} to {}", how, x, type_name(type, x.width));
}

Value binary(const char* name, const Value& a, const Value& b, DType result) {
  return writer().make(result, a.width, "{} {}, {}", name, a, b.name);
}

Value intrinsic(const char* name, const Value& a, const Value& b, const Value& c = {}) {
  std::vector<std::string> arguments = {describe(a)};
  if (b.exists()) arguments.push_back(describe(b));
  if (c.exists()) arguments.push_back(describe(c));
  return {a.type, a.width,
          writer().call(type_name(a.type, a.width),
                        text("{}.{}", name, type_suffix(a.type, a.width)), arguments)};
}

Value on_floats(Op op, const Value& a, const Value& b) {
  const auto compare = [&](const char* how) { return binary(how, a, b, DType::b8); };
  switch (op) {
    case Op::add: return binary("fadd", a, b, a.type);
    case Op::sub: return binary("fsub", a, b, a.type);
    case Op::mul: return binary("fmul", a, b, a.type);
    case Op::div: return binary("fdiv", a, b, a.type);
    case Op::min:
    case Op::max: {
      // Frozen, it stays the processor's own min or max, and does not merge with the test for NaN.
      Value plain =
          writer().make(a.type, a.width, "freeze {}", select(op == Op::min ? b < a : a < b, b, a));
      plain.is_never_nan = a.is_never_nan;
      return a.is_never_nan ? plain : select(binary("fcmp uno", a, a, DType::b8), b, plain);
    }
    case Op::less: return compare("fcmp olt");
    case Op::less_equal: return compare("fcmp ole");
    case Op::equal: return compare("fcmp oeq");
    case Op::not_equal: return compare("fcmp une");
    case Op::rsqrt: return apply(Op::div, number(1, a.type), apply(Op::sqrt, a));
    case Op::round: {
      const double under_half = 0.5 - (a.type == DType::f32 ? 0x1p-25 : 0x1p-54);
      return apply(Op::trunc, a + apply(Op::copysign, number(under_half, a.type), a));
    }
    default: return intrinsic(describe(op), a, b);
  }
}

// Processors divide vectors of doubles but not of integers. The reciprocal of a single divisor is
// worked out once. It is enlarged by more than two roundings can lose, but by too little to reach
// the next whole quotient of a dividend below 2^50.
Value vector_quotient(const Value& a, const Value& b) {
  const bool is_signed = is_signed_integer(a.type);
  const Value reciprocal = apply(Op::div, number(1 + 0x1p-51, DType::f64), cast(b, DType::f64));
  Value by_doubles = converted(is_signed ? "fptosi" : "fptoui",
                               apply(Op::mul, cast(a, DType::f64), reciprocal), a.type);
  if (size_of(a.type) == 4) return by_doubles;
  const Slot result = writer().slot(a.type, a.width);
  writer().set(result, by_doubles);
  const Value is_long = number(0x1p50, DType::f64) <= apply(Op::fabs, cast(a, DType::f64));
  writer().when(writer().any(is_long),
                [&] { writer().set(result, binary(is_signed ? "sdiv" : "udiv", a, b, a.type)); });
  return writer().get(result);
}

Value quotient(const Value& a, const Value& b) {
  const bool is_signed = is_signed_integer(a.type);
  const Value is_zero = apply(Op::equal, b, integer(0, b.type));
  const Value negates = is_signed ? apply(Op::equal, b, integer(-1, b.type)) : is_zero;
  const Value divisor = select(is_zero | negates, integer(1, b.type), b);
  const Value plain = a.width > 0 && !b.is_constant
                          ? vector_quotient(a, divisor)
                          : binary(is_signed ? "sdiv" : "udiv", a, divisor, a.type);
  return select(is_zero, integer(0, a.type), select(negates, integer(0, a.type) - a, plain));
}

Value on_integers(Op op, const Value& a, const Value& b) {
  const bool is_signed = is_signed_integer(a.type);
  const auto compare = [&](const char* how) { return binary(how, a, b, DType::b8); };
  const auto shift = [&](const char* how) {
    return binary(how, a, b & integer(8 * size_of(b.type) - 1, b.type), a.type);
  };
  switch (op) {
    case Op::div: return quotient(a, b);
    case Op::rem: return a - apply(Op::mul, quotient(a, b), b);
    case Op::min: return select(b < a, b, a);
    case Op::max: return select(a < b, b, a);
    case Op::mul_high: {
      const Value product = apply(Op::mul, cast(a, DType::u64), cast(b, DType::u64));
      return cast(apply(Op::shift_right, product, integer(32, DType::u64)), a.type);
    }
    case Op::bit_and: return binary("and", a, b, a.type);
    case Op::bit_or: return binary("or", a, b, a.type);
    case Op::bit_xor: return binary("xor", a, b, a.type);
    case Op::shift_left: return shift("shl");
    case Op::shift_right: return shift(is_signed ? "ashr" : "lshr");
    case Op::less: return compare(is_signed ? "icmp slt" : "icmp ult");
    case Op::less_equal: return compare(is_signed ? "icmp sle" : "icmp ule");
    case Op::equal: return compare("icmp eq");
    case Op::not_equal: return compare("icmp ne");
    default: return binary(describe(op), a, b, a.type);
  }
}

Value saturated(const Value& x, DType type) {
  const Scalar lowest = Scalar::lowest(type);
  const Value least = number(lowest.value().real(), x.type);
  const Value limit =
      number(std::ldexp(1, 8 * size_of(type) - (is_signed_integer(type) ? 1 : 0)), x.type);
  const Value fitting = select(least < x, x, least);
  // What is too large converts to poison, which is not selected.
  const Value inside =
      size_of(type) < 4 ? cast(converted("fptosi", fitting, DType::s32), type)
                        : converted(is_signed_integer(type) ? "fptosi" : "fptoui", fitting, type);
  const Value result = select(limit <= x, constant_bits(Scalar::highest(type).real, type), inside);
  return is_signed_integer(type) ? select(apply(Op::equal, x, x), result, integer(0, type))
                                 : result;
}

// Between f16 and f32.
Value half_converted(const Value& x, DType type) {
  const std::string half = x.width > 0 ? text("<{} x half>", x.width) : "half";
  const bool widens = x.type == DType::f16;
  const std::string middle = writer().named("{} {} to {}", widens ? "bitcast" : "fptrunc", x, half);
  return writer().make(type, x.width, "{} {} {} to {}", widens ? "fpext" : "bitcast", half, middle,
                       type_name(type, x.width));
}

Value rounded_to_bfloat(const Value& x) {
  const auto word = [](int64_t value) { return integer(value, DType::u32); };
  const auto upper = [&](const Value& bits) { return apply(Op::shift_right, bits, word(16)); };
  const Value bits = bit_cast(x, DType::u32);
  const Value rounded = bits + word(0x7fff) + (upper(bits) & word(1));
  return converted("trunc", upper(select(apply(Op::equal, x, x), rounded, bits | word(0x400000))),
                   DType::bf16);
}

}  // namespace

Value apply(Op op, const Value& a, const Value& b) {
  const int width = std::max(a.width, b.width);
  const Value left = writer().splat(a, width);
  const Value right = b.exists() ? writer().splat(b, width) : b;
  return is_floating(a.type) ? on_floats(op, left, right) : on_integers(op, left, right);
}

Value select(const Value& condition, const Value& chosen, const Value& otherwise) {
  const int width = std::max({condition.width, chosen.width, otherwise.width});
  // A scalar condition on vectors would become a branch.
  const Value mask = writer().splat(condition, width);
  const Value first = writer().splat(chosen, width);
  return writer().make(chosen.type, width, "select {}, {}, {}", mask, first,
                       writer().splat(otherwise, width));
}

Value multiply_add(const Value& a, const Value& b, const Value& c) {
  const int width = std::max({a.width, b.width, c.width});
  const std::array all = {writer().splat(a, width), writer().splat(b, width),
                          writer().splat(c, width)};
  return intrinsic("fma", all[0], all[1], all[2]);
}

Value cast(const Value& x, DType type) {
  if (x.type == type) return x;
  if (type == DType::b8) return apply(Op::not_equal, x, integer(0, x.type));
  if (type == DType::bf16) return rounded_to_bfloat(x);
  if (x.type == DType::f16 || type == DType::f16) return half_converted(x, type);
  const bool grows = x.type == DType::b8 || size_of(type) > size_of(x.type);
  if (is_floating(x.type))
    return is_floating(type) ? converted(grows ? "fpext" : "fptrunc", x, type) : saturated(x, type);
  const bool is_signed = is_signed_integer(x.type);
  if (is_floating(type)) return converted(is_signed ? "sitofp" : "uitofp", x, type);
  return converted(!grows ? "trunc" : is_signed ? "sext" : "zext", x, type);
}

Value bit_cast(const Value& x, DType type) { return converted("bitcast", x, type); }

}  // namespace kiln::cpu::llvm
