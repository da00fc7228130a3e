#include "kernels/arithmetic.h"

namespace kiln::kernels {
namespace {

using ir::Op;
using ir::Value;

// In the order of kiln_op.
constexpr std::array operators = {Op::add,    Op::sub,        Op::mul,        Op::div,
                                  Op::rem,    Op::min,        Op::max,        Op::bit_and,
                                  Op::bit_or, Op::bit_xor,    Op::shift_left, Op::shift_right,
                                  Op::less,   Op::less_equal, Op::equal,      Op::not_equal};
constexpr std::array functions = {
    Op::fabs,   Op::sqrt,   Op::rsqrt, Op::cbrt,  Op::floor, Op::ceil,      Op::trunc,
    Op::round,  Op::exp,    Op::expm1, Op::log,   Op::log1p, Op::log2,      Op::log10,
    Op::sin,    Op::cos,    Op::tan,   Op::asin,  Op::acos,  Op::atan,      Op::sinh,
    Op::cosh,   Op::tanh,   Op::asinh, Op::acosh, Op::atanh, Op::erf,       Op::erfc,
    Op::tgamma, Op::lgamma, Op::pow,   Op::atan2, Op::hypot, Op::remainder, Op::copysign};
static_assert(operators.size() == KILN_OP_SELECT - KILN_OP_ADD);
static_assert(functions.size() == KILN_OP_FMA - KILN_OP_FABS);

Value without_sign(Value x) { return cast(x, size_of(x.type()) == 8 ? DType::u64 : DType::u32); }

// Compilers know this pattern, and use the processor's own instruction.
Value popcount(Value x) {
  const auto every_byte = [&](uint64_t byte) {
    return x.builder->constant_bits(trimmed(byte * 0x0101010101010101U, x.type()), x.type());
  };
  const Value twos = x - ((x >> 1) & every_byte(0x55));
  const Value fours = (twos & every_byte(0x33)) + ((twos >> 2) & every_byte(0x33));
  const Value eights = (fours + (fours >> 4)) & every_byte(0x0f);
  return cast((eights * every_byte(1)) >> (8 * size_of(x.type()) - 8), DType::s32);
}

Value leading_zeros(Value x) {
  const int bits = 8 * size_of(x.type());
  for (int shift = 1; shift < bits; shift *= 2) x = x | (x >> shift);
  return bits - popcount(x);
}

// Adding the least number that has no fraction rounds to even.
Value rounded_to_even(Value x) {
  const double whole = x.type() == DType::f32 ? 0x1p23 : 0x1p52;
  const Value size = apply(Op::fabs, x);
  return select(size < whole, apply(Op::copysign, size + whole - whole, x), x);
}

}  // namespace

Value compute(const Statement& statement, Value a, Value b, Value c) {
  ir::Builder& builder = *a.builder;
  switch (const kiln_op op = statement.op) {
    case KILN_OP_SELECT: return select(a, b, c);
    case KILN_OP_CAST: return cast(a, statement.type);
    case KILN_OP_BIT_CAST: return bit_cast(a, statement.type);
    case KILN_OP_POPCOUNT: return popcount(without_sign(a));
    case KILN_OP_LEADING_ZEROS: return leading_zeros(without_sign(a));
    case KILN_OP_FMA: return multiply_add(a, b, c);
    case KILN_OP_RINT: return rounded_to_even(a);
    default:
      return builder.apply(
          op < KILN_OP_SELECT ? operators.at(op - KILN_OP_ADD) : functions.at(op - KILN_OP_FABS), a,
          b);
  }
}

}  // namespace kiln::kernels
