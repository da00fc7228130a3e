#include "compiler/size_class.h"

#include <bit>

#include "compiler/schedule/order.h"
#include "compiler/simplify/split_reductions.h"

namespace kiln {
namespace {

constexpr int most_axes = 8;

// After which axes the two shapes have counted the same number of elements.
int64_t common_boundaries(const Shape& a, const Shape& b) {
  int64_t boundaries = 0;
  Index own = 1;
  for (int axis = 0; axis < a.size(); ++axis) {
    own *= a[axis];
    Index other = 1;
    for (int next = 0; next < b.size(); ++next) {
      other *= b[next];
      if (other == own) boundaries |= int64_t{1} << (axis * most_axes + next);
    }
  }
  return boundaries;
}

}  // namespace

bool SizeClass::add_shape(const Shape& shape) {
  if (shape.size() > most_axes) return false;
  int64_t places = 0;
  Index elements = 1;
  for (const Index extent : shape) {
    if (extent == 1) continue;
    size_t place = 0;
    while (place < count_ && extents_[place] != extent) ++place;
    if (place == extents_.size()) return false;
    if (place == count_) extents_[count_++] = extent;
    places = places << 7 | static_cast<int64_t>(place);
    elements *= extent;
  }
  key_.push_back(places);
  most_elements_ = std::max(most_elements_, elements);
  return elements < general_limit;
}

bool SizeClass::add_reduction(const Node& node) {
  Shape shape = node.inputs[0]->shape;
  AxisSet axes = node.operation.axes;
  int fast_axis = node.operation.fast_axis;
  for (Operation operation = {.kind = Kind::reduce,
                             .combine = node.operation.combine,
                             .run = node.operation.run};
       ; operation.run = 0) {
    const IterationSpace space =
        space_of(shape, axes, fast_axis, operation, node.type, target_.kind);
    const Order order = order_of(space, target_);
    const Index length = chunk_length(space, target_.kind);
    key_.push_back(order.members << 11 | int{has_contiguous_chunks(space, target_.kind)} << 10 |
                   order.run << 4 | int{space.by_subgroups} << 3 | int{space.chunks > 1} << 2 |
                   int{length > longest_inner_loop} << 1 | int{has_blocks(order, length)});
    if (order.band_length != 0) return false;
    if (space.chunks == 1) return true;
    shape = space.rows_shape();
    if (!add_shape(shape)) return false;
    axes &= -axes;
    fast_axis = first_long_axis(shape);
  }
}

bool SizeClass::add(const Node& node) {
  if (!add_shape(node.shape)) return false;
  const Operation& operation = node.operation;
  switch (operation.kind) {
    case Kind::leaf:
    case Kind::store:
      is_dense_ &= is_dense(node.shape, operation.strides);
      return static_cast<Index>(node.storage->bytes) / size_of(real_type(node.type)) <
             small_storage / 2;
    case Kind::view:
      return std::ranges::all_of(operation.view, [](const AxisMap& map) {
        return map.border <= Border::zero && map.steps[1].factor == 0 &&
               std::abs(map.offset) < general_limit;
      });
    case Kind::reshape:
      key_.push_back(common_boundaries(node.shape, node.inputs[0]->shape));
      return true;
    case Kind::reduce: return add_reduction(node);
    case Kind::scan:
    case Kind::product: return false;
    default: return true;
  }
}

void SizeClass::finish() {
  int64_t are_runs = 0;
  for (const Index extent : extents()) are_runs = are_runs << 1 | int{extent >= shortest_run};
  // What is worth storing depends on the size, roughly.
  const int64_t magnitude = std::bit_width(static_cast<uint64_t>(most_elements_) >> 10) / 3;
  key_.push_back((target_.kind == TargetKind::cpu ? are_runs : 0) << 8 | magnitude << 1 |
                 int{is_dense_});
}

}  // namespace kiln
