#include "ops/data/host_scatter.h"

#include <complex>

#include "ops/maths/maths.h"

namespace kiln::ops {
namespace {

// The target is `blocks` stacks of `extent` rows, and there are `count` rows of values for each.
struct HostScatter {
  Index row, extent, blocks, count;
  Address target, positions, values;
  bool has_wide_positions;
  bool has_one_value;
};

template <class Number, class Position, bool has_one_value, class Merge>
void merge_rows(const HostScatter work, const Merge& merge) {
  const auto* __restrict positions = work.positions.pointer<Position>();
  const auto* __restrict values = work.values.pointer<Number>();
  const auto value_at = [&](Index at) { return values[has_one_value ? 0 : at]; };
  for (Index block = 0; block < work.blocks; ++block) {
    Number* __restrict target = work.target.pointer<Number>() + block * work.extent * work.row;
    const auto for_each_inside = [&](const auto& visit) {
      for (Index at = 0; at < work.count; ++at) {
        const Index place = positions[at];
        if (static_cast<uint64_t>(place) < static_cast<uint64_t>(work.extent))
          visit(place, block * work.count + at);
      }
    };
    if (work.row == 1) {
      for_each_inside([&](Index place, Index from) { merge(target[place], value_at(from)); });
      continue;
    }
    for_each_inside([&](Index place, Index from) {
      for (Index at = 0; at < work.row; ++at)
        merge(target[place * work.row + at], value_at(from * work.row + at));
    });
  }
}

template <class Number, class Merge>
void merge_all(const HostScatter& work, const Merge& merge) {
  const auto with = [&]<class Position>(Position /*zero*/) {
    if (work.has_one_value) return merge_rows<Number, Position, true>(work, merge);
    merge_rows<Number, Position, false>(work, merge);
  };
  work.has_wide_positions ? with(int64_t{}) : with(int32_t{});
}

template <class Number>
void add_all(const HostScatter& work) {
  merge_all<Number>(work, [](Number& total, Number value) { total += value; });
}

// Signed sums are taken as unsigned ones, which wrap.
template <class Number, class Summed = Number>
void combine_all(Combine combine, const HostScatter& work) {
  if (combine == Combine::sum) return add_all<Summed>(work);
  merge_all<Number>(work, [is_least = combine == Combine::min](Number& best, Number value) {
    const Number better = is_least ? std::min(best, value) : std::max(best, value);
    best = std::isnan(value) ? value : better;
  });
}

}  // namespace

void scatter_on_host(Combine combine, const Layout& target, const Shape& shape, int axis,
                     const Array& positions, const Array& values) {
  const auto apart_from_target = [&](const Array& x) {
    const Layout layout = dense_layout_of(x);
    return layout.storage == target.storage ? layout_of(copy(x)) : layout;
  };
  const DType type = values.type();
  const DType position_type = positions.type() == DType::s32 ? DType::s32 : DType::s64;
  const bool has_one_value = values.elements() == 1;
  const Index count = positions.elements();
  const Layout places = apart_from_target(cast(positions, position_type));
  const Layout terms = apart_from_target(
      has_one_value ? values : broadcast(values, with_extent(shape, axis, count)));
  const Index row = dense_strides(shape)[axis];
  const HostScatter work = {.row = row,
                            .extent = shape[axis],
                            .blocks = element_count(shape) / (row * shape[axis]),
                            .count = count,
                            .target = target.address(type),
                            .positions = places.address(position_type),
                            .values = terms.address(type),
                            .has_wide_positions = position_type == DType::s64,
                            .has_one_value = has_one_value};
  switch (type) {
    case DType::f32: return combine_all<float>(combine, work);
    case DType::f64: return combine_all<double>(combine, work);
    case DType::s32: return combine_all<int32_t, uint32_t>(combine, work);
    case DType::u32: return combine_all<uint32_t>(combine, work);
    case DType::s64: return combine_all<int64_t, uint64_t>(combine, work);
    case DType::u64: return combine_all<uint64_t>(combine, work);
    case DType::c32: return add_all<std::complex<float>>(work);
    default: return add_all<std::complex<double>>(work);
  }
}

}  // namespace kiln::ops
