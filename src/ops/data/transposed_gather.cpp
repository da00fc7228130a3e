#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/repeated_positions.h"
#include "ops/data/transposes.h"
#include "ops/derivation.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

// Comparing every position with every place is one lazy sum, where sorting takes about ten kernels.
constexpr Index longest_compared = 16;
constexpr Index trivial_comparisons = 1 << 18;

Shape with_rank(Shape shape, int rank) {
  while (shape.size() < rank) shape = appended(shape, 1);
  return shape;
}

// Where `gather` would read an array of this shape.
Array gathered_offsets(const Shape& shape, int axis, const Array& positions) {
  return gather(iota(positions.device(), index_type(element_count(shape)), shape), axis, positions);
}

// The axis takes in the others, which are left with an extent of 1.
Array merged_into(const Array& x, int axis, AxisSet others) {
  std::vector<Index> order;
  for (int next = 0; next < x.rank(); ++next) {
    if (!contains(others, next)) order.push_back(next);
    for (int other = 0; next == axis && other < x.rank(); ++other) {
      if (contains(others, other)) order.push_back(other);
    }
  }
  const Index length = x.size(axis) * element_count(collapsed(x.shape(), ~others));
  return reshape(permute(x, {order.data(), order.data() + order.size()}),
                 with_extent(collapsed(x.shape(), others), axis, length));
}

Array by_comparing(const Array& read, int axis, const Array& positions, const Shape& shape) {
  const int last = shape.size();
  const auto moved_last = [&](const Array& x) {
    return swap_axes(reshape(x, appended(x.shape(), 1)), axis, last);
  };
  const Array places = coordinate(read.device(), positions.type(), shape, axis);
  const Array hits =
      select(equal(places, moved_last(positions)), moved_last(read), scalar_like(read, 0));
  return reshape(sum(hits, axis_bit(last)), shape);
}

// Each place reads the total at the end of its run.
Array by_sorting(const Array& read, int axis, const Array& positions, const Shape& shape) {
  Device& device = read.device();
  const auto [sorted, is_end, totals] = totals_by_position(Combine::sum, positions, read, axis);
  const Array steps = coordinate(device, index_type(read.size(axis)), read.shape(), axis);
  Array ends = constant(device, Scalar::of_integer(-1, steps.type()),
                        with_extent(positions.shape(), axis, shape[axis]));
  const Array offsets = gathered_offsets(ends.shape(), axis, sorted);
  scatter(ends, select(is_end, offsets, integer_like(offsets, -1)), steps);
  return select(less(ends, integer_like(ends, 0)), scalar_like(totals, 0),
                gather(totals, axis, ends));
}

// The host adds each value where it belongs, in one loop.
Array by_adding(const Array& read, int axis, const Array& positions, const Shape& shape) {
  const Array terms = cast(read, widened(read.type()));
  const Array zeros = constant(read.device(), {terms.type()}, shape);
  const auto flat = [](const Array& x) { return reshape(x, {x.elements()}); };
  if (positions.elements() == positions.size(axis))
    return scatter_combined(Combine::sum, zeros, axis, flat(positions), terms);
  const Array offsets = flat(gathered_offsets(shape, axis, positions));
  return reshape(scatter_combined(Combine::sum, flat(zeros), 0, offsets, flat(terms)), shape);
}

}  // namespace

Array transposed_gather(const Array& read, const Shape& source, int axis, const Array& positions) {
  const Shape shape = with_rank(source, read.rank());
  if (const BatchRef batch = innermost_batch(std::array{&read, &positions})) {
    const Array totals =
        transposed_gather(stack_of_examples(read, batch), appended(shape, batch->size), axis,
                          stack_of(positions, batch, read.rank()));
    return examples_of_stack(totals, batch);
  }
  const Index extent = shape[axis];
  AxisSet stretched = 0;
  for (int other = 0; other < read.rank(); ++other) {
    if (other != axis && shape[other] != read.size(other)) stretched |= axis_bit(other);
  }
  const Array given =
      cast(reshape(positions, with_rank(positions.shape(), read.rank())), index_type(extent));
  const Array inside =
      minimum(maximum(given, integer_like(given, 0)), integer_like(given, extent - 1));
  const Array lines = merged_into(read, axis, stretched);
  const bool is_short = std::min(extent, lines.size(axis)) <= longest_compared ||
                        lines.elements() <= trivial_comparisons / extent;
  const bool is_host = read.device().target().kind == TargetKind::cpu;
  const auto method = is_short ? by_comparing : is_host ? by_adding : by_sorting;
  return method(lines, axis, merged_into(inside, axis, stretched), shape);
}

Array unsorted(const Array& read, int axis, const Array& origins) {
  Array result = allocate(read.device(), read.type(), read.shape());
  scatter(result, gathered_offsets(read.shape(), axis, origins), read);
  return result;
}

}  // namespace kiln::ops
