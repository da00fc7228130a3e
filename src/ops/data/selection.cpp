#include "ops/data/selection.h"

#include "exec/batch.h"
#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"
#include "ops/reduce/scan.h"

namespace kiln::ops {
namespace {

// Axes with a list are taken whole.
std::vector<Slice> slices_of(const Shape& shape, std::span<const Selector> selectors) {
  std::vector<Slice> region;
  region.reserve(shape.size());
  for (int axis = 0; axis < shape.size(); ++axis) {
    const auto* part = std::get_if<Slice>(&selectors[axis]);
    region.push_back(part != nullptr ? *part : Slice{0, shape[axis]});
  }
  return region;
}

bool is_list(const Selector& selector) { return std::holds_alternative<Array>(selector); }

}  // namespace

Shape selected_shape(std::span<const Selector> selectors) {
  Shape shape = Shape::filled(static_cast<int>(selectors.size()), 0);
  std::ranges::transform(selectors, shape.begin(), [](const Selector& selector) {
    return is_list(selector) ? std::get<Array>(selector).elements()
                             : std::get<Slice>(selector).count;
  });
  return shape;
}

Array read_selected(const Array& x, std::span<const Selector> selectors) {
  Array result = slice(x, slices_of(x.shape(), selectors));
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (is_list(selectors[axis])) result = take(result, axis, std::get<Array>(selectors[axis]));
  }
  return result;
}

void write_selected(Array& target, std::span<const Selector> selectors, const Array& values,
                    std::span<const Alarm> alarms) {
  if (std::ranges::none_of(selectors, is_list)) {
    return overwrite(target, slices_of(target.shape(), selectors), values);
  }
  const Shape shape = selected_shape(selectors);
  const Strides strides = dense_strides(target.shape());
  const DType type = index_type(target.elements());
  const auto number = [&](Index value) {
    return constant(target.device(), Scalar::of_integer(value, type), {});
  };
  Array offsets = number(0);
  for (int axis = 0; axis < target.rank(); ++axis) {
    if (is_list(selectors[axis]) || target.size(axis) == 1) continue;
    const auto& part = std::get<Slice>(selectors[axis]);
    const Array steps =
        coordinate(target.device(), type, shape, axis) * number(part.step * strides[axis]);
    offsets = offsets + (steps + number(part.first * strides[axis]));
  }
  const auto advance = [](Number offset, Number position, Number stride) {
    const ir::Value steps = cast(position.real, offset.real.type());
    return ir::select((offset.real | steps) < 0, -1, offset.real + steps * stride.real);
  };
  for (int axis = 0; axis < target.rank(); ++axis) {
    if (!is_list(selectors[axis])) continue;
    const Array positions = laid_along(std::get<Array>(selectors[axis]), axis, target.rank());
    offsets = elementwise("offset", type, advance, offsets, positions, number(strides[axis]));
  }
  scatter(target, broadcast(offsets, shape), values, alarms);
}

void write_flat(Array& target, const Selector& selector, const Array& values,
                std::span<const Alarm> alarms) {
  if (!is_list(selector)) return overwrite_flat(target, std::get<Slice>(selector), values);
  const Array positions = laid_along(std::get<Array>(selector), 0, target.rank());
  scatter(target, cast(positions, index_type(target.elements())), values, alarms);
}

Array read_points(const Array& x, std::span<const Pick> picks, int place) {
  std::vector<Index> picked;
  std::optional<Array> flat;
  Index stride = 1;
  for (const auto& [first_axis, axes, positions] : picks) {
    const Array part = stride == 1 ? positions : positions * integer_like(positions, stride);
    flat = flat ? *flat + part : part;
    for (int axis = first_axis; axis < first_axis + axes; ++axis) {
      picked.push_back(axis);
      stride *= x.size(axis);
    }
  }
  std::vector<Index> order;
  std::vector<Index> others;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::count(picked, axis) > 0) continue;
    order.push_back(axis);
    others.push_back(x.size(axis));
  }
  const auto with_middle = [place](std::vector<Index> list, const auto& middle) {
    list.insert(list.begin() + place, middle.begin(), middle.end());
    return Indices(list.data(), list.data() + list.size());
  };
  const Array lines =
      reshape(permute(x, with_middle(order, picked)), with_middle(others, Shape{stride}));
  return reshape(take(lines, place, flat.value()), with_middle(others, flat.value().shape()));
}

Array nonzero_positions(const Array& x, DType type) {
  const Index total = x.elements();
  if (total == 0) return allocate(x.device(), type, {0});
  require_unbatched(x, "counting the elements that a mask picks");
  const Array is_kept = reshape(nonzero(x), {total});
  const DType counter = total <= UINT32_MAX ? DType::u32 : DType::s64;
  const Array ranks = cumulative(Combine::sum, cast(is_kept, counter), 0);
  evaluate(ranks);
  const auto count = static_cast<Index>(first_element(slice(ranks, 0, {total - 1, 1})).real);
  Array positions = allocate(x.device(), type, {count});
  if (count == 0) return positions;
  const Array kept_ranks = cast(select(is_kept, ranks, scalar_like(ranks, 0)), index_type(total));
  scatter(positions, kept_ranks - scalar_like(kept_ranks, 1), iota(x.device(), type, {total}));
  return positions;
}

}  // namespace kiln::ops
