#include "ops/data/repeated_positions.h"

#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/maths.h"
#include "ops/maths/variants.h"
#include "ops/reduce/scan.h"
#include "ops/sort/sort.h"

namespace kiln::ops {

PositionTotals totals_by_position(Combine combine, const Array& positions, const Array& values,
                                  int axis) {
  const auto [sorted, origins] = sort_with_origins(positions, axis, Order::ascending);
  const Array starts = run_starts(sorted, axis);
  const Array ordered = gather(values, axis, origins);
  Array totals = cumulative(combine, ordered, axis, starts);
  if (combine != Combine::sum && !is_integer(values.type())) {
    const Array has_nan = cumulative(Combine::max, is_nan(ordered), axis, starts);
    totals = select(cast(has_nan, DType::b8), scalar_like(totals, NAN), totals);
  }
  return {sorted, shift(starts, with_extent(Indices::filled(values.rank(), 0), axis, -1)), totals};
}

Writes combined_writes(Combine combine, const Array& target, const Array& offsets,
                       const Array& values) {
  const Shape line = {offsets.elements()};
  const auto [places, is_last, totals] = totals_by_position(
      combine, reshape(offsets, line), reshape(broadcast(values, offsets.shape()), line), 0);
  const Array old = gather(reshape(target, {target.elements()}), 0, places);
  const Array given = cast(totals, target.type());
  const Array result = combine == Combine::sum   ? old + given
                       : combine == Combine::min ? minimum_or_nan(old, given)
                                                 : maximum_or_nan(old, given);
  return {select(is_last, places, integer_like(places, -1)), cast(result, target.type())};
}

}  // namespace kiln::ops
