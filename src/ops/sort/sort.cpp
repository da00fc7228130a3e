#include "ops/sort/sort.h"

#include <bit>
#include <cmath>

#include "exec/call.h"
#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/derivation.h"
#include "ops/maths/maths.h"
#include "ops/sort/derivatives.h"
#include "ops/sort/merge_sort.h"

namespace kiln::ops {
namespace {

// Along axis 0. The origins follow the keys, if they are wanted.
std::vector<Array> sort_lines(const Array& unsorted, bool wants_origins) {
  Device& device = unsorted.device();
  std::vector<Array> sorted = {copy(unsorted)};
  Sort work = {unsorted.type(), unsorted.size(0), unsorted.elements() / unsorted.size(0),
               layout_of(sorted[0]).address(unsorted.type())};
  if (wants_origins) {
    sorted.push_back(allocate(device, DType::u32, unsorted.shape()));
    work.origins = layout_of(sorted[1]).address(DType::u32);
  }
  if (device.perform(work)) return sorted;
  if (wants_origins) sorted.pop_back();
  const auto [keys, origins] = merge_sort(sorted[0], wants_origins);
  return wants_origins ? std::vector{keys, origins} : std::vector{keys};
}

SortedKeys sort_keys(const Array& keys, int axis, bool wants_origins) {
  if (is_batched(keys)) {
    const SortedKeys stacks = sort_keys(all_examples(keys), axis, wants_origins);
    const std::vector<BatchRef> batches = batches_over(keys);
    return {examples_in(stacks.keys, batches),
            wants_origins ? examples_in(stacks.origins, batches) : stacks.origins};
  }
  const Array lines = swap_axes(keys, 0, axis);
  std::vector<CallResult> results = {{lines.type(), lines.shape(), "sort"}};
  if (wants_origins) results.push_back({DType::u32, lines.shape()});
  const std::vector<Array> sorted = call(
      results, [=](const Array& own) { return sort_lines(own, wants_origins); }, lines);
  return {swap_axes(sorted[0], 0, axis), wants_origins
                                             ? swap_axes(sorted[1], 0, axis)
                                             : constant(keys.device(), {DType::u32}, {0})};
}

Array leading(const Array& x, int axis, Index count) { return slice(x, axis, {0, count}); }

// The first few keys lie in the few pieces whose own first keys come first.
Array origins_of_first(const Array& keys, int axis, Index count) {
  const Index length = keys.size(axis);
  const auto piece =
      static_cast<Index>(std::bit_floor(static_cast<uint64_t>(std::sqrt(length / count))));
  if (piece < 4 || keys.elements() < (1 << 12))
    return leading(sort_keys(keys, axis, true).origins, axis, count);
  // Padding gives zeros, which as complements are the last keys of all.
  const Array complements = in_pieces(bit_not(keys), axis, piece);
  const Array firsts = bit_not(reduce(Combine::max, complements, axis_bit(axis)));
  const Array chosen = leading(sort_keys(firsts, axis + 1, true).origins, axis + 1, count);
  const Array pieces = sort(chosen, axis + 1, Order::ascending);
  const Shape shape = with_extent(keys.shape(), axis, piece * count);
  const Array candidates = reshape(bit_not(gather(complements, axis + 1, pieces)), shape);
  const Array places = pieces * scalar_like(pieces, static_cast<double>(piece)) +
                       coordinate(keys.device(), DType::u32, complements.shape(), axis);
  return gather(reshape(places, shape), axis,
                leading(sort_keys(candidates, axis, true).origins, axis, count));
}

}  // namespace

Array sort(const Array& x, int axis, Order order) {
  if (x.is_empty() || x.size(axis) == 1) return x;
  if (is_traced(x)) return sort_with_origins(x, axis, order).values;
  return copy(values_of(sort_keys(keys_of(x, order), axis, false).keys, x.type(), order));
}

Sorted sort_with_origins(const Array& x, int axis, Order order) {
  if (x.is_empty() || x.size(axis) == 1) return {x, constant(x.device(), {DType::u32}, x.shape())};
  if (is_traced(x)) return traced::sort_with_origins(x, axis, order);
  const auto [keys, origins] = sort_keys(tying_keys_of(x, order), axis, true);
  const Array values = values_of(keys, x.type(), order);
  if (!is_floating(x.type())) return {copy(values), origins};
  // Reading at random is slow, so only the zeros and NaNs go back for the bits that they have lost.
  const Array is_tied = logical_or(is_zero(values), is_nan(values));
  const Array originals = gather(x, axis, select(is_tied, origins, scalar_like(origins, 0)));
  return {select(is_tied, originals, values), origins};
}

Sorted first_in_order(const Array& x, int axis, Order order, Index count) {
  const Array origins = copy(origins_of_first(tying_keys_of(stop_gradient(x), order), axis, count));
  Sorted first = {gather(x, axis, origins), origins};
  evaluate(std::array{first.values, first.origins});
  return first;
}

}  // namespace kiln::ops
