#include "graph/order.h"

#include <bit>

namespace kiln {

int power_of_two(Index wanted, int least, int most) {
  return static_cast<int>(
      std::bit_ceil(static_cast<uint64_t>(std::clamp<Index>(wanted, least, most))));
}

Index chunk_length(const Frame& frame, Style style) {
  if (frame.chunks > 1 && frame.by_teams) return team_chunk_length(style);
  return ceil_div(frame.row_length(), frame.chunks);
}

Order order_of(const Frame& frame, const DeviceInfo& device) {
  if (!frame.by_teams) return {};
  const Index length = chunk_length(frame, device.style);
  Order order;
  if (device.style == Style::blocks) {
    order.members = power_of_two(length, 32, length >= 4096 ? 2048 : 1024);
  } else if (!frame.is_specialized()) {
    // One lane may have to stand in for a short row's members, and knows only a warp's tree.
    order.members = length <= longest_inner_loop ? 32 : power_of_two(length, 32, 256);
  } else {
    // A lane can keep sixteen elements in registers, for what follows the reduction.
    order.members = power_of_two(length / 16, 8, frame.chunks > 1 ? 256 : 1024);
    order.run = frame.row_length() % ir::max_width == 0 ? ir::max_width : 1;
  }
  order.members = std::min(order.members, device.max_lanes);
  const Index bands = order.members / band_members;
  if (order.run > 1 && bands > 0 && length % (1024 * bands) == 0)
    order.band_length = length / bands;
  return order;
}

}  // namespace kiln
