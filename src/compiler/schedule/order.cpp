#include "compiler/schedule/order.h"

#include <bit>

namespace kiln {

int power_of_two(Index wanted, int least, int most) {
  return static_cast<int>(
      std::bit_ceil(static_cast<uint64_t>(std::clamp<Index>(wanted, least, most))));
}

Index chunk_length(const IterationSpace& space, TargetKind target_kind) {
  if (space.chunks > 1 && space.by_subgroups) return subgroup_chunk_length(target_kind);
  return ceil_div(space.row_length(), space.chunks);
}

bool has_contiguous_chunks(const IterationSpace& space, TargetKind target_kind) {
  const AxisSet inner_axes = (space.reduced & -space.reduced) - 1;
  return target_kind == TargetKind::cpu &&
         element_count(collapsed(space.shape, ~inner_axes)) >= shortest_run;
}

Order order_of(const IterationSpace& space, const Target& target) {
  if (!space.by_subgroups) return {};
  const Index length = chunk_length(space, target.kind);
  Order order;
  if (target.kind == TargetKind::cpu) {
    order.members = power_of_two(length, 32, length >= 4096 ? 2048 : 1024);
  } else if (!space.is_specialized()) {
    // One thread may have to stand in for a short row's members, and knows only a warp's tree.
    order.members = length <= longest_inner_loop ? 32 : power_of_two(length, 32, 256);
  } else if (space.run != 0) {
    // Members loop, so that the tree's time is small, as long as there are threads enough.
    const Index rows = element_count(space.rows_shape());
    order.members =
        power_of_two(std::min(length / space.run, std::max<Index>((1 << 17) / rows, 32)), 8, 256);
    order.run = space.run;
    order.members = std::min(order.members, target.max_threads);
    return order;
  } else {
    // A thread can keep sixteen elements in registers, for what follows the reduction.
    order.members = power_of_two(length / 16, 8, space.chunks > 1 ? 256 : 1024);
    order.run = space.row_length() % ir::max_width == 0 ? ir::max_width : 1;
  }
  order.members = std::min(order.members, target.max_threads);
  const Index bands = order.members / band_members;
  if (order.run > 1 && bands > 0 && length % (1024 * bands) == 0)
    order.band_length = length / bands;
  return order;
}

}  // namespace kiln
