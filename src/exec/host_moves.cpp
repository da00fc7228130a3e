#include "exec/host_moves.h"

#include <cstring>

namespace kiln {
namespace {

constexpr Index most_moved = 2048;

// It needs the graph's lock.
bool is_at_hand(const Node& node) {
  return node.is_leaf() && node.storage->is_at_rest() && node.trace == 0;
}

std::byte* address_in(const Storage& storage, Index offset, DType type) {
  return static_cast<std::byte*>(storage.buffer.memory()) + offset * size_of(type);
}

// Gives `work` the size as a constant.
template <class Work>
auto with_size_of(DType type, const Work& work) {
  switch (size_of(type)) {
    case 1: return work(std::integral_constant<Index, 1>());
    case 2: return work(std::integral_constant<Index, 2>());
    case 4: return work(std::integral_constant<Index, 4>());
    case 8: return work(std::integral_constant<Index, 8>());
    default: return work(std::integral_constant<Index, 16>());
  }
}

// Along this axis and those before it. A line may be copied onto itself.
void copy_axes(std::byte* to, const Window& place, const std::byte* from, const Strides& strides,
               int axis, int first_axis, auto size) {
  const Index count = place.shape[axis];
  const Index step = place.strides[axis] * size;
  const Index source_step = strides[axis] * size;
  if (axis > first_axis) {
    for (Index at = 0; at < count; ++at)
      copy_axes(to + at * step, place, from + at * source_step, strides, axis - 1, first_axis,
                size);
  } else if (step == size && source_step == size) {
    std::memmove(to, from, count * size);
  } else {
    for (Index at = 0; at < count; ++at)
      std::memmove(to + at * step, from + at * source_step, size);
  }
}

}  // namespace

bool copy_at_once(Storage& storage, const Window& place, const Array& source) {
  const Node& node = *source.node();
  const int rank = place.shape.size();
  if (node.device.target().kind != TargetKind::cpu || element_count(place.shape) > most_moved)
    return false;
  const auto lock = lock_graph();
  const bool is_constant = node.operation.kind == Kind::constant && node.trace == 0;
  if (node.device.has_backlog() || (!is_constant && !is_at_hand(node))) return false;
  std::array<uint64_t, 2> value{};
  Strides strides = Strides::filled(rank, 0);
  const auto* from = reinterpret_cast<const std::byte*>(value.data());
  if (is_constant) {
    Scalar{node.type, node.operation.values[0], node.operation.values[1]}.write(value.data());
  } else {
    from = address_in(*node.storage, node.operation.offset, node.type);
    for (int axis = 0; axis < std::min(rank, node.shape.size()); ++axis)
      strides[axis] = node.shape[axis] > 1 ? node.operation.strides[axis] : 0;
  }
  std::byte* to = address_in(storage, place.offset, node.type);
  int first_axis = 0;
  while (first_axis < rank && place.shape[first_axis] == 1) ++first_axis;
  with_size_of(node.type, [&](auto size) {
    if (first_axis == rank) return (void)std::memmove(to, from, size);
    copy_axes(to, place, from, strides, rank - 1, first_axis, size);
  });
  return true;
}

std::optional<Array> gather_at_once(const Array& x, const Array& positions) {
  const Node& source = *x.node();
  const Node& key = *positions.node();
  if (x.device().target().kind != TargetKind::cpu || &key.device != &source.device ||
      x.rank() != 1 || positions.rank() != 1 || positions.is_empty() || x.is_empty() ||
      positions.elements() > most_moved || (key.type != DType::s64 && key.type != DType::s32) ||
      source.weight > 1 || key.weight > 1)
    return std::nullopt;
  Array result = allocate(x.device(), x.type(), positions.shape());
  const auto lock = lock_graph();
  if (!is_at_hand(source) || !is_at_hand(key)) return std::nullopt;
  std::byte* to = address_in(*result.node()->storage, 0, x.type());
  const std::byte* from = address_in(*source.storage, source.operation.offset, x.type());
  const void* list = address_in(*key.storage, key.operation.offset, key.type);
  const auto gather = [extent = x.size(0), count = positions.size(0), to, from,
                       stride = source.operation.strides[0],
                       key_stride = key.operation.strides[0]](const auto* indices, auto size) {
    for (Index at = 0; at < count; ++at) {
      const Index index = indices[at * key_stride];
      if (index < -extent || index >= extent) return false;
      std::memcpy(to + at * size, from + (index < 0 ? index + extent : index) * stride * size,
                  size);
    }
    return true;
  };
  const bool is_done = with_size_of(x.type(), [&](auto size) {
    return key.type == DType::s64 ? gather(static_cast<const int64_t*>(list), size)
                                  : gather(static_cast<const int32_t*>(list), size);
  });
  if (!is_done) return std::nullopt;
  return result;
}

}  // namespace kiln
