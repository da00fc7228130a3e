// The primitives from which src/ops builds every operation. They check only what the graph itself
// relies on; an operation checks its user's arguments.
#pragma once

#include <optional>

#include "base/scalar.h"
#include "graph/array.h"
#include "graph/formula.h"

namespace kiln {

// Fails if the device cannot hold such an array.
void check_fits(const Device& device, DType type, const Shape& shape);
// An array in memory, whose elements are not yet set.
Array allocate(Device& device, DType type, const Shape& shape);
Array constant(Device& device, const Scalar& value, const Shape& shape);
Array generate(Device& device, const Generator& generator, std::array<uint64_t, 2> settings,
               DType type, const Shape& shape);

// For exec/call.h.
Array result_of_call(std::shared_ptr<const void> call, DType type, const Shape& shape,
                     std::span<const Array* const> operands);

// The value of an array that is still an unevaluated constant.
std::optional<Scalar> known_value(const Array& x);

// The array of which `x` is an unevaluated view that only swaps the first two axes. The caller
// does that work, so `x` no longer owes it.
std::optional<Array> transposed_source(const Array& x);

// Whether they are one array, or are made in the same few steps from the same arrays.
bool are_same_arrays(const Array& a, const Array& b);

// The shape to which both stretch, if there is one.
std::optional<Shape> broadcast_shape(const Shape& a, const Shape& b);
Array map(const Formula& formula, DType type, std::initializer_list<const Array*> operands);
// Of up to `max_inputs` operands.
Array map_many(const Formula& formula, DType type, std::span<const Array* const> operands);
Array broadcast(const Array& x, const Shape& shape);
// The same elements, never in the same memory.
Array copy(const Array& x);
// Makes a wait for the device compute this array, which element-wise maths alone would not.
Array as_work(Array x);

// `axes` has one entry for each axis of `x`. Without a border it must stay inside.
Array view(const Array& x, const Shape& shape, std::vector<AxisMap> axes);
// These elements of the flattened array, of which there are some. Nothing unless it lies densely in
// memory that is Kiln's alone, and no gradient passes through it.
std::optional<Array> window(const Array& x, const Window& part);
// The entries that leave an array of this rank as it is.
std::vector<AxisMap> same_axes(int rank);
// If `x` is an unevaluated plain slice, the same slice of its source once `prepare` has had that.
Array sliced_again(const Array& x, const std::function<void(const Array&)>& prepare);
Array reshape(const Array& x, const Shape& shape);
// Reads `x` with its coordinate along `axis` taken from `positions`, which are clamped to its
// extent. On the other axes the two stretch to each other.
Array gather(const Array& x, int axis, const Array& positions);

// Reduced axes keep an extent of 1, and must not be empty. The type has at least 32 bits.
Array reduce(Combine combine, const Array& x, AxisSet axes);
// The least or greatest element, and its label, which is unsigned. NaN is passed over.
std::pair<Array, Array> reduce_labelled(Combine combine, const Array& x, const Array& labels,
                                        AxisSet axes);
// Running totals, one line after another: long lines should be cut up first. Each line starts
// from its element of `preceding`, and a total starts afresh where `restarts` is true.
Array scan(Combine combine, const Array& x, int axis, const Array& preceding,
           const std::optional<Array>& restarts);

}  // namespace kiln
