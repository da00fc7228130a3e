#include "ops/data/arrange.h"

#include <numeric>

#include "compiler/codegen/affine_index.h"

namespace kiln::ops {
namespace {

std::vector<Slice> whole(const Shape& shape) {
  std::vector<Slice> region;
  for (const Index extent : shape) region.push_back({0, extent});
  return region;
}

}  // namespace

Array slice(const Array& x, std::span<const Slice> region) {
  Shape shape = x.shape();
  std::vector<AxisMap> axes(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    shape[axis] = region[axis].count;
    axes[axis] = AxisMap::from(axis, region[axis].first, shape[axis] == 1 ? 1 : region[axis].step);
  }
  return view(x, shape, std::move(axes));
}

Array slice(const Array& x, int axis, const Slice& part) {
  std::vector<Slice> region = whole(x.shape());
  region[axis] = part;
  return slice(x, region);
}

Array laid_along(const Array& x, int axis, int rank) {
  return reshape(x, with_extent(Shape::filled(rank, 1), axis, x.elements()));
}

Array take(const Array& x, int axis, const Array& positions) {
  return gather(x, axis, laid_along(positions, axis, x.rank()));
}

Array flip(const Array& x, int axis) {
  return x.is_empty() ? x : slice(x, axis, {x.size(axis) - 1, x.size(axis), -1});
}

Array permute(const Array& x, const Indices& order) {
  Shape shape = x.shape();
  std::vector<AxisMap> axes(x.rank());
  bool keeps_order = true;
  int last_long = -1;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto source = static_cast<int>(order[axis]);
    shape[axis] = x.size(source);
    axes[source] = AxisMap::from(axis);
    if (shape[axis] > 1) keeps_order &= std::exchange(last_long, source) < source;
  }
  return keeps_order ? reshape(x, shape) : view(x, shape, std::move(axes));
}

Array swap_axes(const Array& x, int first, int second) {
  Indices order = Indices::filled(x.rank(), 0);
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[first], order[second]);
  return permute(x, order);
}

Array in_pieces(const Array& x, int axis, Index piece_length) {
  const Index pieces = ceil_div(x.size(axis), piece_length);
  std::vector<Index> extents(x.shape().begin(), x.shape().end());
  extents[axis] = piece_length;
  extents.insert(extents.begin() + axis + 1, pieces);
  return reshape(resized(x, with_extent(x.shape(), axis, pieces * piece_length)),
                 {extents.data(), extents.data() + extents.size()});
}

Array tile(const Array& x, const Indices& repeats) {
  Shape shape = x.shape();
  Shape repeated = x.shape();
  std::vector<AxisMap> axes = same_axes(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    shape[axis] = checked_product(shape[axis], repeats[axis]);
    if (x.size(axis) == 1 || repeats[axis] == 1) continue;
    repeated[axis] = shape[axis];
    axes[axis].border = Border::periodic;
  }
  return broadcast(view(x, repeated, std::move(axes)), shape);
}

Array shift(const Array& x, const Indices& distances) {
  if (x.is_empty()) return x;
  std::vector<AxisMap> axes = same_axes(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Index extent = x.size(axis);
    const Index shortest =
        distances[axis] - floor_div(distances[axis] + extent / 2, extent) * extent;
    if (shortest != 0) axes[axis] = AxisMap::from(axis, -shortest, 1, Border::periodic);
  }
  return view(x, x.shape(), std::move(axes));
}

Array neighbours(const Array& x, int axis, Index distance, Border border) {
  std::vector<AxisMap> axes = same_axes(x.rank());
  axes[axis] = AxisMap::from(axis, distance, 1, border);
  return view(x, x.shape(), std::move(axes));
}

Array pad(const Array& x, const Indices& before, const Indices& after, Border border) {
  Shape shape = x.shape();
  std::vector<AxisMap> axes = same_axes(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    check_shape({before[axis]});
    check_shape({after[axis]});
    shape[axis] += before[axis] + after[axis];
    if (shape[axis] != x.size(axis)) axes[axis] = AxisMap::from(axis, -before[axis], 1, border);
  }
  return view(x, shape, std::move(axes));
}

Array resized(const Array& x, const Shape& shape) {
  if (x.is_empty()) return constant(x.device(), {x.type()}, shape);
  std::vector<AxisMap> axes = same_axes(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (shape[axis] > x.size(axis)) axes[axis].border = Border::zero;
  }
  return view(x, shape, std::move(axes));
}

}  // namespace kiln::ops
