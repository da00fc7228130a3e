// The kernel language's lanewise instructions, with the interpreter's results. A scalar stretches
// to a vector.
#pragma once

#include "backends/cpu/llvm/writer.h"

namespace kiln::cpu::llvm {

// All but the functions that maths.h has or that a library computes.
Value apply(ir::Op op, const Value& a, const Value& b = {});
Value select(const Value& condition, const Value& chosen, const Value& otherwise);
Value multiply_add(const Value& a, const Value& b, const Value& c);
Value cast(const Value& x, DType type);
Value bit_cast(const Value& x, DType type);

inline Value operator+(const Value& a, const Value& b) { return apply(ir::Op::add, a, b); }
inline Value operator-(const Value& a, const Value& b) { return apply(ir::Op::sub, a, b); }
inline Value operator&(const Value& a, const Value& b) { return apply(ir::Op::bit_and, a, b); }
inline Value operator|(const Value& a, const Value& b) { return apply(ir::Op::bit_or, a, b); }
inline Value operator<(const Value& a, const Value& b) { return apply(ir::Op::less, a, b); }
inline Value operator<=(const Value& a, const Value& b) { return apply(ir::Op::less_equal, a, b); }
inline Value operator+(const Value& a, int64_t b) { return a + integer(b, a.type); }
inline Value operator-(const Value& a, int64_t b) { return a - integer(b, a.type); }
inline Value operator*(const Value& a, int64_t b) {
  return apply(ir::Op::mul, a, integer(b, a.type));
}
inline Value operator!(const Value& x) { return apply(ir::Op::bit_xor, x, integer(1, DType::b8)); }

// Both masks, either of which may be absent.
inline Value both(const Value& a, const Value& b) {
  if (!a.exists() || !b.exists()) return a.exists() ? a : b;
  return a & b;
}

}  // namespace kiln::cpu::llvm
