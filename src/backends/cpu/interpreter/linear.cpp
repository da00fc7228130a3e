#include "backends/cpu/interpreter/linear.h"

#include <algorithm>
#include <cstdlib>

namespace kiln::cpu {
namespace {

using ir::Op;

// Small enough that a sum, or a step times any lane, cannot overflow.
bool is_tame(const Linear& x) {
  constexpr int64_t limit = int64_t{1} << 47;
  const auto within = [](int64_t value) { return value > -limit && value < limit; };
  return within(x.base) && within(x.step) && within(x.jump);
}

std::optional<Linear> fitted(const Linear& x, DType type, int count) {
  if (!is_tame(x)) return std::nullopt;
  if (type == DType::s64) return x;
  const int64_t reach = std::abs(x.base) + std::abs(x.step) * count + std::abs(x.jump);
  if (type != DType::s32 || reach > INT32_MAX) return std::nullopt;
  return x;
}

bool jump_together(const Linear& a, const Linear& b) {
  return a.jump == 0 || b.jump == 0 || a.split == b.split;
}

Linear sum(const Linear& a, const Linear& b, int sign) {
  return {a.base + sign * b.base, a.step + sign * b.step, a.jump + sign * b.jump,
          a.jump != 0 ? a.split : b.split};
}

std::optional<Linear> scaled(const Linear& x, int64_t factor) {
  Linear result = x;
  if (__builtin_mul_overflow(x.base, factor, &result.base) ||
      __builtin_mul_overflow(x.step, factor, &result.step) ||
      __builtin_mul_overflow(x.jump, factor, &result.jump)) {
    return std::nullopt;
  }
  return result;
}

Linear two_pieces(int64_t before, int64_t after, int split) {
  return {before, 0, after - before, split};
}

std::optional<Linear> is_negative(const Linear& x, int count) {
  const auto truth = [&](int lane) -> int64_t { return x.at(lane) < 0 ? -1 : 0; };
  if (x.jump != 0 && x.split < count) {
    if (truth(0) != truth(x.split - 1) || truth(x.split) != truth(count - 1)) return std::nullopt;
    return two_pieces(truth(0), truth(x.split), x.split);
  }
  if (truth(0) == truth(count - 1)) return Linear{truth(0)};
  const int64_t crossing = x.step > 0 ? (x.step - 1 - x.base) / x.step : x.base / -x.step + 1;
  return two_pieces(truth(0), truth(count - 1), static_cast<int>(crossing));
}

std::optional<Linear> quotient(const Linear& x, int64_t divisor, int count) {
  if (x.jump != 0 || x.base < 0 || x.step < 0 || divisor <= 0) return std::nullopt;
  const int64_t first = x.base / divisor;
  const int64_t last = x.at(count - 1) / divisor;
  if (last == first) return Linear{first};
  if (last > first + 1) return std::nullopt;
  return two_pieces(first, last, static_cast<int>((last * divisor - x.base + x.step - 1) / x.step));
}

std::optional<Linear> logic(Op op, const Linear& a, const Linear& b) {
  const auto combine = [&](int lane) {
    const int64_t left = a.at(lane);
    const int64_t right = b.at(lane);
    if (op == Op::bit_xor) return left ^ right;
    return op == Op::bit_and ? left & right : left | right;
  };
  const int early = std::min(a.split, b.split);
  const int late = std::max(a.split, b.split);
  if (combine(0) == combine(early)) return two_pieces(combine(0), combine(late), late);
  if (combine(early) == combine(late)) return two_pieces(combine(0), combine(late), early);
  return std::nullopt;
}

}  // namespace

std::optional<Linear> select_linear(const Linear& condition, const Linear& chosen,
                                    const Linear& otherwise) {
  if (condition.is_uniform()) return condition.base != 0 ? chosen : otherwise;
  const Linear& before = condition.base != 0 ? chosen : otherwise;
  const Linear& after = condition.base != 0 ? otherwise : chosen;
  if (before.step != after.step || before.jump != 0 || after.jump != 0) return std::nullopt;
  if (!is_tame(before) || !is_tame(after)) return std::nullopt;
  return Linear{before.base, before.step, after.base - before.base, condition.split};
}

std::optional<Linear> apply_linear(Op op, DType type, const Linear& a, const Linear& b, int count) {
  if (op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor) {
    return type == DType::b8 ? logic(op, a, b) : std::nullopt;
  }
  if (!is_tame(a) || !is_tame(b) || !jump_together(a, b)) return std::nullopt;
  switch (op) {
    case Op::add: return fitted(sum(a, b, 1), type, count);
    case Op::sub: return fitted(sum(a, b, -1), type, count);
    case Op::mul: {
      if (!a.is_uniform() && !b.is_uniform()) return std::nullopt;
      const auto product = a.is_uniform() ? scaled(b, a.base) : scaled(a, b.base);
      return product ? fitted(*product, type, count) : std::nullopt;
    }
    case Op::div: return b.is_uniform() ? quotient(a, b.base, count) : std::nullopt;
    case Op::less: return is_negative(sum(a, b, -1), count);
    case Op::less_equal: return is_negative(sum(sum(a, b, -1), {1}, -1), count);
    case Op::min:
    case Op::max: {
      const auto less = is_negative(sum(a, b, -1), count);
      if (!less) return std::nullopt;
      return op == Op::min ? select_linear(*less, a, b) : select_linear(*less, b, a);
    }
    // A truth value, having no step, is left to the routine that turns its -1 into 1.
    case Op::cast: return a.step != 0 ? fitted(a, type, count) : std::nullopt;
    default: return std::nullopt;
  }
}

}  // namespace kiln::cpu
