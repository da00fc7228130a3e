#include "strides.h"

#include <cstdlib>
#include <numeric>

namespace kiln::python {
namespace {

Indices c_order(int rank) {
  Indices order = Indices::filled(rank, 0);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

// Whether every operand that moves along both axes is faster along the first. Nothing if none does.
std::optional<bool> is_faster(Index axis, Index other, std::span<const Strides> operands) {
  std::optional<bool> verdict;
  for (const Strides& strides : operands) {
    if (std::max(axis, other) >= strides.size() || strides[axis] == 0 || strides[other] == 0)
      continue;
    verdict = verdict.value_or(true) && std::abs(strides[axis]) < std::abs(strides[other]);
  }
  return verdict;
}

}  // namespace

Indices sorted_order(const Strides& strides) {
  Indices order = c_order(strides.size());
  std::ranges::sort(order, {},
                    [&](Index axis) { return std::pair(std::abs(strides[axis]), axis); });
  return order;
}

Indices common_order(int rank, std::span<const Strides> operands) {
  Indices order = c_order(rank);
  for (int next = 1; next < rank; ++next) {
    int place = next;
    for (int earlier = next - 1; earlier >= 0; --earlier) {
      const auto overtakes = is_faster(order[next], order[earlier], operands);
      if (overtakes == false) break;
      if (overtakes == true) place = earlier;
    }
    std::rotate(order.begin() + place, order.begin() + next, order.begin() + next + 1);
  }
  return order;
}

Strides dense_strides_in(const Indices& order, const Shape& shape, Index item_size) {
  Strides strides = shape;
  Index stride = item_size;
  for (const Index axis : order) strides[axis] = std::exchange(stride, stride * shape[axis]);
  return strides;
}

}  // namespace kiln::python
