// Joins arrays end to end: lazily, or by copying each into place, whichever costs less.
#include "exec/host_moves.h"
#include "ops/data/arrange.h"
#include "ops/data/derivatives.h"
#include "ops/maths/elementwise.h"

namespace kiln::ops {
namespace {

// In simple instructions for each element. A lazy join tests for every part and loads from it, and
// a copy is written and read back.
constexpr Index cost_of_lazy_part = 3;
constexpr Index cost_of_copy = 12;
// Joining along another axis and moving that back costs as much as so many copies.
constexpr Index copies_by_transposing = 3;
constexpr Index cache_line_bytes = 64;
constexpr Index first_cache_bytes = 32 << 10;

// Of two arrays that are never both non-zero, whichever is. Adding would lose the sign of -0.
Array overlay(const Array& a, const Array& b) {
  const auto formula = [](Number own, Number other) -> Number {
    const auto [x, y] = alike(own, other);
    const auto either = [](ir::Value first, ir::Value second) {
      if (!is_floating(first.type())) return first | second;
      const DType word = first.type() == DType::f64 ? DType::u64 : DType::u32;
      return bit_cast(bit_cast(first, word) | bit_cast(second, word), first.type());
    };
    return {either(x.real, y.real), x.is_complex() ? either(x.imag, y.imag) : ir::Value()};
  };
  return elementwise<true>("join", a.type(), formula, a, b);
}

Array lazy_join(std::span<const Array> parts, int axis, const Shape& shape) {
  std::optional<Array> result;
  Index start = 0;
  for (const Array& part : parts) {
    std::vector<AxisMap> axes = same_axes(shape.size());
    axes[axis] =
        AxisMap::from(axis, -std::exchange(start, start + part.size(axis)), 1, Border::zero);
    const Array placed = view(part, shape, std::move(axes));
    result = result ? overlay(*result, placed) : placed;
  }
  return *result;
}

Array copied_join(std::span<const Array> parts, int axis, const Shape& shape) {
  Array result = allocate(parts.front().device(), parts.front().type(), shape);
  const Strides strides = dense_strides(shape);
  std::vector<Slice> region;
  for (const Index extent : shape) region.push_back({0, extent});
  bool are_at_hand = !result.is_empty();
  for (Index start = 0; const Array& part : parts) {
    region[axis] = {start, part.size(axis)};
    are_at_hand =
        are_at_hand && !part.is_empty() &&
        copy_at_once(*result.node()->storage, {part.shape(), start * strides[axis], strides}, part);
    if (!are_at_hand) overwrite(result, region, part);
    start += part.size(axis);
  }
  return result;
}

Array moved(const Array& x, int from, int to) {
  Indices order = Indices::filled(x.rank(), from);
  for (int axis = 0, source = 0; axis < x.rank(); ++axis) {
    if (source == from) ++source;
    if (axis != to) order[axis] = source++;
  }
  return permute(x, order);
}

Array transposed_join(std::span<const Array> parts, int axis, Index total) {
  const int last = parts.front().rank() - 1;
  std::vector<Array> turned;
  turned.reserve(parts.size());
  for (const Array& part : parts) turned.push_back(moved(part, axis, last));
  return moved(copied_join(turned, last, with_extent(turned.front().shape(), last, total)), last,
               axis);
}

}  // namespace

Array join(std::span<const Array> parts, int axis) {
  if (std::ranges::any_of(parts, is_traced<Array>)) return traced::join(parts, axis);
  Index total = 0;
  for (const Array& part : parts) total += part.size(axis);
  const Shape shape = with_extent(parts.front().shape(), axis, total);
  check_shape(shape);
  // Parts that share the result's cache lines each take a pass over all of them.
  const Index count = std::ssize(parts);
  const Index bytes = element_count(shape) * size_of(parts.front().type());
  const Index lines = bytes == 0 ? 0 : element_count(shape) / dense_strides(shape)[axis] / total;
  const Index bytes_per_pass = std::min(bytes, lines * cache_line_bytes);
  const Index passes =
      bytes_per_pass <= first_cache_bytes
          ? 1
          : std::clamp<Index>(count * cache_line_bytes / (bytes / lines), 1, count);
  if (count * cost_of_lazy_part <= std::min(passes, copies_by_transposing) * cost_of_copy)
    return lazy_join(parts, axis, shape);
  const bool transposes = passes > copies_by_transposing &&
                          bytes_per_pass > parts.front().device().target().cache_bytes;
  return transposes ? transposed_join(parts, axis, total) : copied_join(parts, axis, shape);
}

}  // namespace kiln::ops
