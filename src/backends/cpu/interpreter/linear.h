// Indices and conditions in closed form. Most are linear in the lane, perhaps with one jump where
// a block crosses a border; knowing so saves computing them, and turns gathers into plain copies.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/kernel.h"

namespace kiln::cpu {

// Lane n holds base + n * step, plus `jump` from lane `split` on. Only s32, s64 and b8 values have
// a step or a jump.
struct Linear {
  int64_t base = 0;
  int64_t step = 0;
  int64_t jump = 0;
  int split = 0;

  bool is_uniform() const { return (step | jump) == 0; }
  int64_t at(int lane) const { return base + lane * step + (lane >= split ? jump : 0); }
};

constexpr bool has_small_form(ir::Op op) {
  return (op >= ir::Op::add && op <= ir::Op::mul) || op == ir::Op::less || op == ir::Op::less_equal;
}

// A short cut for the commonest cases of `apply_linear`, where the result is far from wrapping.
// It writes field by field, because copying a whole Linear that was just written stalls the core.
inline bool apply_small(ir::Op op, const Linear& a, const Linear& b, Linear& out) {
  if (op == ir::Op::add || op == ir::Op::sub) {
    if (a.jump != 0 && b.jump != 0) return false;
    // Unsigned, since a uniform s64 may be anything.
    const uint64_t sign = op == ir::Op::add ? 1 : -1;
    out.base = static_cast<int64_t>(a.base + sign * b.base);
    out.step = static_cast<int64_t>(a.step + sign * b.step);
    out.jump = static_cast<int64_t>(a.jump + sign * b.jump);
    out.split = a.jump != 0 ? a.split : b.split;
  } else if (!a.is_uniform() || !b.is_uniform()) {
    return false;
  } else {
    const bool holds = op == ir::Op::less ? a.base < b.base : a.base <= b.base;
    out.base = op == ir::Op::mul ? static_cast<int64_t>(static_cast<uint64_t>(a.base) * b.base)
               : holds           ? -1
                                 : 0;
    out.step = out.jump = out.split = 0;
  }
  const auto within = [](int64_t value, int bits) {
    return (static_cast<uint64_t>(value) + (uint64_t{1} << bits)) >> (bits + 1) == 0;
  };
  return within(out.base, 29) && within(out.jump, 29) && within(out.step, 15);
}

// The result of `op` on the first `count` lanes, if it too has this form and nothing wraps.
std::optional<Linear> apply_linear(ir::Op op, DType type, const Linear& a, const Linear& b,
                                   int count);
std::optional<Linear> select_linear(const Linear& condition, const Linear& chosen,
                                    const Linear& otherwise);

}  // namespace kiln::cpu
