#include "ops/data/create.h"

#include "compiler/codegen/indexer.h"
#include "ops/maths/maths.h"

namespace kiln::ops {
namespace {

// How far above the main diagonal each element is.
Array diagonal_number(Device& device, const Shape& shape) {
  const DType type = index_type(std::max(shape[0], shape[1]));
  return coordinate(device, type, shape, 1) - coordinate(device, type, shape, 0);
}

}  // namespace

DType index_type(Index count) { return count < INT32_MAX ? DType::s32 : DType::s64; }

Array iota(Device& device, DType type, const Shape& shape) {
  static const Generator generator = {
      "iota", 1, 0,
      [](Indexer& indexer, const AffineIndex& position, std::span<const ir::Value> /*settings*/,
         DType /*result*/) { return Number(indexer.emit(position)); }};
  return generate(device, generator, {}, type, shape);
}

Array coordinate(Device& device, DType type, const Shape& shape, int axis) {
  return iota(device, type, collapsed(shape, ~axis_bit(axis)));
}

Array identity(Device& device, DType type, const Shape& shape) {
  return broadcast(cast(is_zero(diagonal_number(device, shape)), type), shape);
}

Array triangle(const Array& x, Triangle which, bool has_unit_diagonal) {
  const Array k = diagonal_number(x.device(), x.shape());
  const Array zero = scalar_like(k, 0);
  const Array is_kept = which == Triangle::lower ? less_equal(k, zero) : less_equal(zero, k);
  const Array kept = select(is_kept, x, scalar_like(x, 0));
  return has_unit_diagonal ? select(is_zero(k), scalar_like(x, 1), kept) : kept;
}

Array diagonal_matrices(const Array& columns, Index k) {
  const Index side = columns.size(0) + std::abs(k);
  Shape shape = with_extent(with_extent(columns.shape(), 0, side), 1, side);
  shape[2] = columns.size(1);
  std::vector<AxisMap> axes(columns.rank());
  axes[0] = AxisMap::from(0, std::min<Index>(k, 0), 1, Border::zero);
  axes[1] = AxisMap::from(2);
  const Array by_row = view(columns, with_extent(shape, 1, 1), std::move(axes));
  const Array number = diagonal_number(columns.device(), shape);
  return select(equal(number, scalar_like(number, static_cast<double>(k))), by_row,
                scalar_like(columns, 0));
}

Array diagonal(const Array& x, Index k, Index length) {
  std::vector<AxisMap> axes = same_axes(x.rank());
  axes[0] = AxisMap::from(0, std::max<Index>(-k, 0));
  axes[1] = AxisMap::from(0, std::max<Index>(k, 0));
  return view(x, with_extent(with_extent(x.shape(), 0, length), 1, 1), std::move(axes));
}

}  // namespace kiln::ops
