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

// The result of `op` on the first `count` lanes, if it too has this form and nothing wraps.
std::optional<Linear> apply_linear(ir::Op op, DType type, const Linear& a, const Linear& b,
                                   int count);
std::optional<Linear> select_linear(const Linear& condition, const Linear& chosen,
                                    const Linear& otherwise);

}  // namespace kiln::cpu
