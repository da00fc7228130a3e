// The instructions that both tiers compute by Kiln's own functions. The rest are the C library's.
#pragma once

#include "backends/cpu/maths_angles.h"
#include "ir/kernel.h"

namespace kiln::cpu::maths {

// Gives what a member of `visitor` makes of the function: `unary`, `binary`, `split` or
// `otherwise`. `split` also gets a test for the arguments that it cannot take, and the C library's
// for those.
template <class T, class Visitor>
static auto with_function(ir::Op op, const Visitor& visitor) {
  using ir::Op;
  using E = Element<T>;
  const auto is_large = [](T x, T) { return abs(x) > Format<T>::reducible; };
  switch (op) {
    case Op::exp: return visitor.unary([](T x) { return exp(x); });
    case Op::expm1: return visitor.unary([](T x) { return expm1(x); });
    case Op::log: return visitor.unary([](T x) { return log(x); });
    case Op::log1p: return visitor.unary([](T x) { return log1p(x); });
    case Op::log2: return visitor.unary([](T x) { return log2(x); });
    case Op::log10: return visitor.unary([](T x) { return log10(x); });
    case Op::cbrt: return visitor.unary([](T x) { return cbrt(x); });
    case Op::asin: return visitor.unary([](T x) { return asin(x); });
    case Op::acos: return visitor.unary([](T x) { return acos(x); });
    case Op::atan: return visitor.unary([](T x) { return atan(x); });
    case Op::sinh: return visitor.unary([](T x) { return sinh(x); });
    case Op::cosh: return visitor.unary([](T x) { return cosh(x); });
    case Op::tanh: return visitor.unary([](T x) { return tanh(x); });
    case Op::asinh: return visitor.unary([](T x) { return asinh(x); });
    case Op::acosh: return visitor.unary([](T x) { return acosh(x); });
    case Op::atanh: return visitor.unary([](T x) { return atanh(x); });
    case Op::pow: return visitor.binary([](T x, T y) { return pow(x, y); });
    case Op::atan2: return visitor.binary([](T y, T x) { return atan2(y, x); });
    case Op::hypot: return visitor.binary([](T x, T y) { return hypot(x, y); });
    case Op::sin:
      return visitor.split([](T x, T) { return sin(x); }, is_large,
                           [](E x, E) { return std::sin(x); });
    case Op::cos:
      return visitor.split([](T x, T) { return cos(x); }, is_large,
                           [](E x, E) { return std::cos(x); });
    case Op::tan:
      return visitor.split([](T x, T) { return tan(x); }, is_large,
                           [](E x, E) { return std::tan(x); });
    case Op::rem:
      if constexpr (has_fused || !std::is_arithmetic_v<T>) {
        return visitor.split([](T x, T y) { return fmod(x, y); },
                             [](T x, T y) { return has_long_quotient(x, y); },
                             [](E x, E y) { return std::fmod(x, y); });
      }
      return visitor.otherwise();
    case Op::erf:
      if constexpr (sizeof(E) == 4) return visitor.unary([](T x) { return erf(x); });
      [[fallthrough]];
    default: return visitor.otherwise();
  }
}

}  // namespace kiln::cpu::maths
