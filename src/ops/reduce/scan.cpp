#include "ops/reduce/scan.h"

#include <cmath>

#include "compiler/expression.h"
#include "exec/evaluate.h"
#include "graph/neutral.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/selection.h"
#include "ops/derivation.h"
#include "ops/maths/maths.h"
#include "ops/reduce/derivatives.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/single_pass_sum.h"

namespace kiln::ops {
namespace {

bool orders(Combine combine) { return combine == Combine::min || combine == Combine::max; }

Array neutral_like(Combine combine, const Array& x) {
  if (is_complex(x.type()) && orders(combine))
    return scalar_like(x, combine == Combine::min ? INFINITY : 0);
  return constant(x.device(), neutral_of(combine, x.type()), {});
}

Array positions_along(const Array& x, int axis) {
  return coordinate(x.device(), index_type(x.size(axis)), x.shape(), axis);
}

// The element before each one. The first has only itself.
Array previous(const Array& x, int axis) { return neighbours(x, axis, -1, Border::clamp); }

Array delayed(Combine combine, const Array& x, int axis, const Restarts& restarts) {
  const Array is_first = is_zero(positions_along(x, axis));
  return select(restarts ? logical_or(is_first, *restarts) : is_first, neutral_like(combine, x),
                previous(x, axis));
}

// 0 if the lines are short enough, or many enough, to be taken whole.
Index piece_length(const Array& x, int axis) {
  const Target& target = x.device().target();
  // Integers come out the same either way, and one core gains nothing from pieces.
  if (target.kind == TargetKind::cpu && target.compute_units == 1 && !is_floating(x.type()) &&
      axis == first_long_axis(x.shape()))
    return 0;
  const Index length = x.size(axis);
  const bool is_contiguous = element_count(collapsed(x.shape(), every_axis << axis)) <= thin_extent;
  const Index piece = is_contiguous ? 4096 : 256;
  const bool has_lines_enough = is_contiguous && x.elements() / length >= 1024;
  return length <= (has_lines_enough ? 256 : 4) * piece ? 0 : piece;
}

// With a thread for each line, a GPU's accesses would lie a line apart. Here each element totals
// those before it, in the same order, and the cache serves the repeated loads.
Array scan_by_prefixes(Combine combine, const Array& x, int axis) {
  const Index length = x.size(axis);
  const Array lines = reshape(x, {length, 1, x.elements() / length});
  const Shape square = {length, length};
  const Array is_earlier = less_equal(coordinate(x.device(), DType::s32, square, 0),
                                      coordinate(x.device(), DType::s32, square, 1));
  return reshape(reduce(combine, select(is_earlier, lines, neutral_like(combine, x)), axis_bit(0)),
                 x.shape());
}

// A long line is cut into pieces that run side by side, each starting from the total before it.
Array scan_in_pieces(Combine combine, const Array& x, int axis, const Restarts& restarts) {
  const Index length = x.size(axis);
  if (length == 1) return x;
  if (x.device().target().kind == TargetKind::gpu && !restarts && length > thin_extent &&
      length <= longest_unshared_row && axis == first_long_axis(x.shape()))
    return scan_by_prefixes(combine, x, axis);
  const Index piece = piece_length(x, axis);
  if (piece == 0) return scan(combine, x, axis, neutral_like(combine, x), restarts);

  // The padding only affects what is cut off again, and the last piece's total, which is unused.
  const Array cut = in_pieces(x, axis, piece);
  Restarts cut_restarts;
  Restarts piece_restarts;
  Array carried = cut;
  if (restarts) {
    cut_restarts = in_pieces(*restarts, axis, piece);
    piece_restarts = previous(any(*cut_restarts, axis_bit(axis)), axis + 1);
    const Array at = positions_along(cut, axis);
    const Array last_restart =
        reduce(Combine::max, select(*cut_restarts, at, scalar_like(at, 0)), axis_bit(axis));
    carried = select(less_equal(last_restart, at), cut, neutral_like(combine, x));
  }
  const Array before = delayed(combine, reduce(combine, carried, axis_bit(axis)), axis + 1, {});
  const Array totals = scan(
      combine, cut, axis, scan_in_pieces(combine, before, axis + 1, piece_restarts), cut_restarts);
  const Array whole = reshape(totals, with_extent(x.shape(), axis, piece * cut.size(axis + 1)));
  // A slice of what is in memory costs nothing, but a lazy one would be copied.
  if (whole.size(axis) != length) evaluate(whole, "a scan has a kernel of its own");
  return slice(whole, axis, {0, length});
}

// A total of b8 counts each true element as 1.
Array terms_of(Combine combine, const Array& x) {
  return cast(x.type() == DType::b8 && !orders(combine) ? nonzero(x) : x, widened(x.type()));
}

}  // namespace

Array cumulative(Combine combine, const Array& x, int axis, const Restarts& restarts) {
  Array values = terms_of(combine, x);
  if (x.is_empty()) return values;
  if (is_traced(values) && !(orders(combine) && is_complex(x.type())))
    return traced::cumulative(combine, values, axis, restarts);
  // Integers give the same sums either way, so lazy ones stay fused.
  const bool suits_one_pass = size_of(x.type()) >= 4 && !is_complex(x.type()) &&
                              (is_floating(x.type()) || current_layout(x));
  if (combine == Combine::sum && !restarts && suits_one_pass &&
      axis == first_long_axis(x.shape()) && piece_length(x, axis) != 0 && !is_batched(x)) {
    if (auto sums = single_pass_sum(x, x.size(axis))) return *std::move(sums);
  }
  if (orders(combine) && is_complex(x.type())) {
    const Array sizes = magnitude(stop_gradient(x));
    Array leads = equal(sizes, cumulative(combine, sizes, axis, restarts));
    if (restarts) leads = logical_or(leads, *restarts);
    const Array at = positions_along(x, axis);
    return gather(x, axis, cumulative(Combine::max, select(leads, at, scalar_like(at, 0)), axis));
  }
  if (orders(combine) && is_floating(x.type()))
    values = select(is_nan(values), neutral_like(combine, values), values);
  return scan_in_pieces(combine, values, axis, restarts);
}

Array cumulative_before(Combine combine, const Array& x, int axis, const Restarts& restarts) {
  const Array values = terms_of(combine, x);
  if (x.is_empty()) return values;
  return cumulative(combine, delayed(combine, values, axis, restarts), axis, restarts);
}

Array run_starts(const Array& keys, int axis) {
  if (keys.is_empty()) return cast(keys, DType::b8);
  return logical_or(is_zero(positions_along(keys, axis)), not_equal(keys, previous(keys, axis)));
}

Runs reduce_runs(Combine combine, const Array& keys, const Array& x, int axis) {
  const Array line = laid_along(keys, 0, 1);
  if (x.is_empty()) return {line, cast(x, widened(x.type()))};
  const Array starts = run_starts(line, 0);
  // The first key's start wraps round to mark the last one's end.
  const Array ends = nonzero_positions(shift(starts, {-1}), index_type(line.elements()));
  const Array totals = cumulative(combine, x, axis, laid_along(starts, axis, x.rank()));
  return {take(line, 0, ends), take(totals, axis, ends)};
}

Array differences(Array x, int axis, Index times, Array (*subtract)(const Array&, const Array&)) {
  if (x.is_empty() || times >= x.size(axis))
    return allocate(x.device(), x.type(),
                    with_extent(x.shape(), axis, std::max<Index>(x.size(axis) - times, 0)));
  for (; times > 0; --times) {
    const Index count = x.size(axis) - 1;
    x = subtract(slice(x, axis, {1, count}), slice(x, axis, {0, count}));
  }
  return x;
}

}  // namespace kiln::ops
