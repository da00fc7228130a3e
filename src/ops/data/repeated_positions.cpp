#include "ops/data/repeated_positions.h"

#include "exec/call.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/host_scatter.h"
#include "ops/data/transposes.h"
#include "ops/derivation.h"
#include "ops/maths/maths.h"
#include "ops/maths/variants.h"
#include "ops/reduce/extremes.h"
#include "ops/sort/sort.h"

namespace kiln::ops {
namespace {

Array is_inside(const Array& positions, Index extent) {
  const Array wide = cast(positions, DType::u64);
  return less(wide, integer_like(wide, extent));
}

// The slices' positions are `places`, which lie along the axis.
Writes writes_along(Combine combine, const Array& target, int axis, const Array& places,
                    const Array& values) {
  const auto [sorted, is_last, totals] = totals_by_position(combine, places, values, axis);
  const Array old = gather(target, axis, sorted);
  const Array given = cast(totals, target.type());
  const Array result = combine == Combine::sum   ? old + given
                       : combine == Combine::min ? minimum_or_nan(old, given)
                                                 : maximum_or_nan(old, given);
  const Array offsets =
      gather(iota(target.device(), index_type(target.elements()), target.shape()), axis, sorted);
  const Array is_written = logical_and(is_last, is_inside(sorted, target.size(axis)));
  return {select(is_written, offsets, integer_like(offsets, -1)), cast(result, target.type())};
}

Array combined_on_host(Combine combine, const Array& target, int axis, const Array& positions,
                       const Array& values) {
  if (is_traced(target, values)) {
    Derivation step({&target, &values});
    step.keep(positions);
    const Array sums = combined_on_host(combine, target, axis, positions, values);
    return step.finish(sums, [axis](Pullback& back) {
      const Array& g = back.cotangent;
      if (back.wants(0)) back.add(0, g);
      if (!back.wants(1)) return;
      const Array places = laid_along(back.kept(0), axis, g.rank());
      back.mask();
      back.add(1,
               select(is_inside(places, g.size(axis)), gather(g, axis, places), scalar_like(g, 0)));
    });
  }
  // A sum that is taken in order soon loses digits in single precision.
  const DType type = target.type();
  const DType wide = combine != Combine::sum || !is_floating(type) ? widened(type)
                     : is_complex(type)                            ? DType::c64
                                                                   : DType::f64;
  const auto routine = [=](const Array& base, const Array& places, const Array& terms) {
    Array result = copy(base);
    make_private(result);
    scatter_on_host(combine, layout_of(result), result.shape(), axis, places, terms);
    return result;
  };
  return cast(call({wide, target.shape(), "scatter"}, routine, cast(target, wide), positions,
                   cast(values, wide)),
              type);
}

}  // namespace

PositionTotals totals_by_position(Combine combine, const Array& positions, const Array& values,
                                  int axis) {
  const auto [sorted, origins] = sort_with_origins(positions, axis, Order::ascending);
  const Array starts = run_starts(sorted, axis);
  return {sorted, shift(starts, with_extent(Indices::filled(values.rank(), 0), axis, -1)),
          cumulative_or_nan(combine, gather(values, axis, origins), axis, starts)};
}

Array scatter_combined(Combine combine, const Array& target, int axis, const Array& positions,
                       const Array& values) {
  if (target.is_empty() || positions.is_empty()) return target;
  if (target.device().target().kind == TargetKind::cpu && !is_batched(target, positions, values) &&
      (combine == Combine::sum || !is_traced(target, values)))
    return combined_on_host(combine, target, axis, positions, values);
  const Index extent = target.size(axis);
  const Array given = laid_along(positions, axis, target.rank());
  const Array counts = is_inside(given, extent);
  // Narrower keys are sorted sooner.
  const Array narrow = cast(given, index_type(extent));
  const Array slices = broadcast(values, with_extent(target.shape(), axis, positions.elements()));
  if (combine == Combine::sum) {
    const Array terms = select(counts, slices, scalar_like(slices, 0));
    const Array totals = transposed_gather(terms, target.shape(), axis, narrow);
    return cast(cast(target, totals.type()) + totals, target.type());
  }
  const Writes writes =
      writes_along(combine, target, axis, select(counts, narrow, integer_like(narrow, -1)), slices);
  Array result = target;
  scatter(result, writes.offsets, writes.values);
  return result;
}

Writes combined_writes(Combine combine, const Array& target, const Array& offsets,
                       const Array& values) {
  const Index count = offsets.elements();
  const Index row = values.elements() / count;
  const Index rows = target.elements() / row;
  return writes_along(combine, reshape(target, {row, rows}), 1,
                      reshape(cast(offsets, index_type(rows)), {1, count}),
                      reshape(values, {row, count}));
}

}  // namespace kiln::ops
