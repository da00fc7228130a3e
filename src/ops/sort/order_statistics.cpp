#include "ops/sort/order_statistics.h"

#include <bit>

#include "exec/evaluate.h"
#include "exec/launch.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/transposes.h"
#include "ops/derivation.h"
#include "ops/maths/maths.h"
#include "ops/reduce/bincount.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/scan.h"
#include "ops/sort/bisection.h"
#include "ops/sort/quickselect.h"
#include "ops/sort/sort.h"

namespace kiln::ops {
namespace {

// Keys lie in lines along axis 0 of a matrix. Each function finds the one that would be at `rank`.
constexpr AxisSet line = axis_bit(0);
constexpr Index longest_compared = 32;
// One thread takes a whole line, so the lines must be many.
constexpr Index longest_bisected = 512;
constexpr Index fewest_bisected = 256;

// The greatest key that has no more than `rank` below it.
Array select_by_comparing(const Array& keys, Index rank) {
  const Array others = reshape(keys, {keys.size(0), 1, keys.size(1)});
  const Array own = reshape(keys, {1, keys.size(0), keys.size(1)});
  const Array below = sum(less(others, own), line);
  const Array allowed =
      select(less_equal(below, integer_like(below, rank)), own, integer_like(own, 0));
  return reshape(reduce(Combine::max, allowed, axis_bit(1)), {1, keys.size(1)});
}

// Lines lie along axis 1.
void write_bisection(ir::Builder& builder, Elements keys, Elements found, ir::Value lines,
                     ir::Value length, ir::Value rank, Index digit_bits) {
  const ir::Value own = global_thread(builder, keys.index_type());
  const auto for_each_key = [&](const KeyVisitor& visit) {
    builder.repeat(length, [&](ir::Value at) { visit(keys.load(at * lines + own).real); });
  };
  builder.when(own < lines,
               [&] { found.store(own, bisect(for_each_key, keys.type(), rank, digit_bits)); });
}

Array select_by_bisection(const Array& keys, Index rank) {
  Device& device = keys.device();
  const Index lines = keys.size(1);
  const Array across = transpose(keys);
  // A GPU is held up by its loads, and the CPU by its comparisons.
  const Fixed digit_bits = {device.target().kind == TargetKind::gpu ? 2 : 1};
  return with_threads(device, [&](int threads) {
    Array found = allocate(device, keys.type(), {1, lines});
    launch<write_bisection>("bisect", device, {ceil_div(lines, threads), threads}, across,
                            Out{found}, lines, keys.size(0), rank, digit_bits);
    return found;
  });
}

// Each pass counts the next digit of the keys that agree with the answer so far.
Array select_by_digits(const Array& keys, Index rank) {
  const int digit_bits =
      std::clamp(static_cast<int>(std::bit_width<uint64_t>(keys.size(0))) - 3, 4, 11);
  const Index bins = Index{1} << digit_bits;
  Array found = constant(keys.device(), {keys.type()}, {1, keys.size(1)});
  std::optional<Array> wanted;
  for (int shift = (8 * size_of(keys.type()) - 1) / digit_bits * digit_bits; shift >= 0;
       shift -= digit_bits) {
    found = shift_left(found, integer_like(keys, digit_bits));
    const Array digits = bit_xor(shift_right(keys, integer_like(keys, shift)), found);
    const Array counts =
        bincount(cast(minimum(digits, integer_like(keys, bins)), DType::u16), bins);
    if (!wanted) wanted = integer_like(counts, rank);
    const Array is_passed = less_equal(cumulative(Combine::sum, counts, 0), *wanted);
    found = found + cast(sum(is_passed, line), keys.type());
    wanted = *wanted - sum(select(is_passed, counts, integer_like(counts, 0)), line);
    evaluate(std::array{found, *wanted});
  }
  return found;
}

Array select_key(const Array& keys, Index rank) {
  if (keys.size(0) <= longest_compared) return select_by_comparing(keys, rank);
  if (keys.size(0) <= longest_bisected && keys.size(1) >= fewest_bisected)
    return select_by_bisection(keys, rank);
  return select_by_digits(keys, rank);
}

// The key that would follow `key`, which is at `rank`.
Array successor(const Array& keys, const Array& key, Index rank) {
  const Array is_after = less(key, keys);
  const Array after = sum(cast(is_after, index_type(keys.size(0))), line);
  const Array next = reduce(Combine::min, select(is_after, keys, integer_like(keys, -1)), line);
  return select(equal(after, integer_like(after, keys.size(0) - rank - 1)), next, key);
}

// With more, a sort is quicker.
constexpr size_t most_quickselected = 16;

bool can_quickselect(const Array& x, std::span<const Index> ranks) {
  return x.device().target().kind == TargetKind::cpu && ranks.size() <= most_quickselected;
}

// It has only one thread, and the kernels do about eight times its work on all of them.
bool prefers_quickselect(const Array& x, int axis, std::span<const Index> ranks) {
  return can_quickselect(x, ranks) && x.size(axis) > longest_compared &&
         x.device().target().compute_units <= 8;
}

bool sorts_to_partition(const Array& x, int axis, std::span<const Index> ranks) {
  constexpr Index longest_sorted = 256;
  return x.size(axis) <= longest_sorted || (!can_quickselect(x, ranks) && ranks.size() != 1);
}

// The last rank, and one that follows another, take only a reduction.
Index searches_for(std::span<const Index> ranks, Index length) {
  Index searches = 0;
  for (size_t at = 0; at < ranks.size(); ++at) {
    if (ranks[at] != length - 1 && (at == 0 || ranks[at] != ranks[at - 1] + 1)) ++searches;
  }
  return searches;
}

// `x` with its lines as those of a matrix, and back.
Array as_lines(const Array& x, int axis) {
  return reshape(swap_axes(x, 0, axis), {x.size(axis), x.elements() / x.size(axis)});
}
Array from_lines(const Array& lines, const Array& x, int axis) {
  Shape shape = with_extent(x.shape(), axis, x.size(0));
  shape[0] = lines.size(0);
  return swap_axes(reshape(lines, shape), 0, axis);
}

Array key_lines(const Array& x, int axis) {
  Array keys = as_lines(keys_of(x, Order::ascending), axis);
  evaluate(keys, "a selection reads it several times");
  return keys;
}

// Each key is sent among those below the one at `rank`, its equals or those above, in its turn.
Array origins_by_counting(const Array& keys, Index rank) {
  const Array pivot = select_key(keys, rank);
  const Array is_below = less(keys, pivot);
  const Array is_above = less(pivot, keys);
  const Array below = cumulative_before(Combine::sum, is_below, 0);
  const Array above = cumulative_before(Combine::sum, is_above, 0);
  const Array at = broadcast(coordinate(keys.device(), DType::u32, keys.shape(), 0), keys.shape());
  const Array last = integer_like(at, keys.size(0) - 1);
  const Array among_equals = sum(is_below, line) + at - below - above;
  return unsorted(at, 0, select(is_below, below, select(is_above, last - above, among_equals)));
}

}  // namespace

std::vector<Array> select_ranks(const Array& x, int axis, std::span<const Index> ranks) {
  if (is_batched(x)) {
    const NoGradScope no_grad;
    std::vector<Array> stacks = select_ranks(all_examples(x), axis, ranks);
    for (Array& stack : stacks) stack = examples_in(stack, batches_over(x));
    return stacks;
  }
  const Array keys = key_lines(x, axis);
  const bool is_arranged = prefers_quickselect(x, axis, ranks);
  if (is_arranged) quickselect(keys, {}, ranks);
  std::vector<Array> found;
  for (size_t at = 0; at < ranks.size(); ++at) {
    const Index rank = ranks[at];
    if (is_arranged) {
      found.push_back(slice(keys, 0, {rank, 1}));
    } else if (rank == keys.size(0) - 1) {
      found.push_back(reduce(Combine::max, keys, line));
    } else if (at > 0 && rank == ranks[at - 1] + 1) {
      found.push_back(successor(keys, found.back(), rank - 1));
    } else {
      found.push_back(select_key(keys, rank));
      evaluate(found.back());
    }
  }
  for (Array& key : found) key = from_lines(values_of(key, x.type(), Order::ascending), x, axis);
  return found;
}

Array order_statistics(const Array& x, int axis, std::span<const Index> ranks) {
  std::vector<Index> distinct(ranks.begin(), ranks.end());
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  const bool selects = !is_traced(x) && !ranks.empty() && ranks.size() <= most_quickselected &&
                       (prefers_quickselect(x, axis, distinct) ||
                        (distinct.size() <= 3 && searches_for(distinct, x.size(axis)) <= 1));
  if (!selects) {
    return take(sort(x, axis, Order::ascending), axis,
                upload(x.device(), DType::s64, {std::ssize(ranks)}, ranks.data()));
  }
  const std::vector<Array> found = select_ranks(x, axis, distinct);
  evaluate(found);
  std::vector<Array> parts;
  for (const Index rank : ranks)
    parts.push_back(found[std::ranges::lower_bound(distinct, rank) - distinct.begin()]);
  return join(parts, axis);
}

Array partition(const Array& x, int axis, std::span<const Index> ranks) {
  if (sorts_to_partition(x, axis, ranks)) return sort(x, axis, Order::ascending);
  if (is_traced(x) || is_batched(x) || !can_quickselect(x, ranks))
    return gather(x, axis, partition_origins(x, axis, ranks));
  const Array keys = key_lines(x, axis);
  quickselect(keys, {}, ranks);
  return from_lines(values_of(keys, x.type(), Order::ascending), x, axis);
}

Array partition_origins(const Array& x, int axis, std::span<const Index> ranks) {
  const NoGradScope no_grad;
  if (is_batched(x))
    return on_stack(x, [&](const Array& stack) { return partition_origins(stack, axis, ranks); });
  if (sorts_to_partition(x, axis, ranks))
    return sort_with_origins(x, axis, Order::ascending).origins;
  const Array keys = key_lines(x, axis);
  if (!can_quickselect(x, ranks)) return from_lines(origins_by_counting(keys, ranks[0]), x, axis);
  Array origins = broadcast(coordinate(x.device(), DType::u32, keys.shape(), 0), keys.shape());
  make_private(origins);
  quickselect(keys, origins, ranks);
  return from_lines(origins, x, axis);
}

}  // namespace kiln::ops
