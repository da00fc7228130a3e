#include "backends/cpu/llvm/runs.h"

#include "backends/cpu/llvm/arithmetic.h"
#include "base/scalar.h"

namespace kiln::cpu::llvm {

using ir::Op;

void Run::require(const Value& condition) {
  length_ = select(condition, length_, integer(0));
  may_end_early_ = true;
}

// As an s64 that neither wraps within the group nor overflows in a difference.
Value Run::exact(const Progression& progression) {
  const DType type = progression.first.type;
  Value first = cast(progression.first, DType::s64);
  if (size_of(type) == 4 && progression.step == 0) return first;
  const int64_t end = int64_t{1} << (size_of(type) == 8 ? 60 : is_signed_integer(type) ? 31 : 32);
  const int64_t reach = progression.step * lanes_;
  const int64_t least = (is_signed_integer(type) ? -end : 0) - std::min<int64_t>(reach, 0);
  const int64_t most = end - 1 - std::max<int64_t>(reach, 0);
  require(bit_cast(first - least, DType::u64) <= integer(most - least, DType::u64));
  return first;
}

// Ends it where `gap` > 0 changes.
void Run::keep_sign(const Value& gap, int64_t step) {
  if (step == 0) return;
  // A gap that is moving away from 0 has a negative distance, which is huge without its sign.
  const Value distance = bit_cast(step < 0 ? gap - 1 : integer(0) - gap, DType::u64);
  const Value last = apply(Op::div, distance, integer(std::abs(step), DType::u64));
  length_ = select(last < bit_cast(length_, DType::u64), bit_cast(last, DType::s64) + 1, length_);
  may_end_early_ = true;
}

void Run::keep_quotient(const Value& dividend, const Value& divisor) {
  const Value first = exact({dividend, 1});
  const Value period = exact({divisor, 0});
  require((integer(0) <= first) & (integer(0) < period));
  keep_sign(period - cast(apply(Op::rem, dividend, divisor), DType::s64), -1);
}

void Run::keep(Op comparison, const Progression& a, const Progression& b) {
  const Value low = exact(a);
  const Value gap = exact(b) - low;
  if (comparison != Op::less_equal) keep_sign(gap, b.step - a.step);
  if (comparison != Op::less) keep_sign(gap + 1, b.step - a.step);
}

}  // namespace kiln::cpu::llvm
