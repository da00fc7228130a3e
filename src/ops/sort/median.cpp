#include "ops/sort/median.h"

#include <bit>

#include "exec/evaluate.h"
#include "exec/launch.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/maths.h"
#include "ops/reduce/bincount.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/scan.h"
#include "ops/sort/bisection.h"
#include "ops/sort/derivatives.h"
#include "ops/sort/keys.h"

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

Array midpoint(const Array& a, const Array& b) {
  const Array half = scalar_like(a, 0.5);
  const Array total = a + b;
  return select(is_infinite(total), a * half + b * half, total * half);
}

}  // namespace

Array median(const Array& x, int axis, DType type) {
  const Index length = x.size(axis);
  if (length == 1) return cast(x, type);
  if (is_traced(x)) return traced::median(x, axis, type);
  const Array swapped = swap_axes(x, 0, axis);
  const Array keys = reshape(keys_of(swapped, Order::ascending), {length, x.elements() / length});
  const auto value_of = [&](const Array& key) {
    return cast(values_of(key, x.type(), Order::ascending), widened(type));
  };
  evaluate(keys, "a median reads it several times");
  const Index rank = (length - 1) / 2;
  const Array key = select_key(keys, rank);
  evaluate(key);
  Array middle = value_of(key);
  if (length % 2 == 0) middle = midpoint(middle, value_of(successor(keys, key, rank)));
  if (is_floating(x.type())) {
    const Array last = value_of(reduce(Combine::max, keys, line));
    middle = select(is_nan(last), last, middle);
  }
  Array result = swap_axes(reshape(cast(middle, type), collapsed(swapped.shape(), line)), 0, axis);
  evaluate(result);
  return result;
}

}  // namespace kiln::ops
