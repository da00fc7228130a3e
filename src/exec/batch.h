// Arrays that stand for each example of a batch at once, as `vmap` makes them.
//
// A *batched* array has the shape of one example, so every operation sees what it would see in a
// loop. Its elements lie in a *stack*, which has one more axis at the end. The primitives work on
// the stacks. Under nested batches, the stack is itself batched.
//
// All this lies below the tape: gradients are recorded for the examples, and none passes through
// the functions here.
#pragma once

#include <functional>

#include "exec/update.h"

namespace kiln {

struct Batch {
  explicit Batch(Index size);

  const Index size;
  const uint64_t serial;  // An inner batch has a greater one.
  // Some operation could not take the examples together, so they must be taken in turn.
  mutable std::atomic<bool> needs_loop = false;
};
using BatchRef = std::shared_ptr<const Batch>;

// A batched array's node is a generator that no kernel can run, so its elements cannot be misread.
extern const Generator example_generator;

// Whether any of them is.
template <std::same_as<Array>... Arrays>
bool is_batched(const Arrays&... arrays) {
  return ((arrays.node()->operation.generator == &example_generator) || ...);
}
// Some may be null.
inline bool is_any_batched(std::span<const Array* const> arrays) {
  return std::ranges::any_of(arrays, [](const Array* x) { return x != nullptr && is_batched(*x); });
}

// Null if none is batched.
BatchRef innermost_batch(std::span<const Array* const> arrays);
// Innermost first.
std::vector<BatchRef> batches_over(const Array& x);
bool varies_in(const Array& x, const BatchRef& batch);

// The stack's last axis has the batch's size.
Array examples_in(const Array& stack, const BatchRef& batch);
// The batch lies along `axis`, which is not one of the array's own. If the array does not vary in
// it, that has extent 1.
Array stack_of(const Array& x, const BatchRef& batch, int axis);
// With a further axis for each of its batches, innermost first.
Array all_examples(const Array& x);
// The inverse of that.
Array examples_in(const Array& stack, std::span<const BatchRef> batches);

// For what cannot work in a batch, such as reading to the host.
void require_unbatched(const Array& x, const char* operation);
// For what works on one example at a time. It fails, and `vmap` starts again with a loop.
void require_one_example(const Array& x);

using ExampleWork = std::function<std::vector<Array>(std::span<const Array> operands)>;

// Three ways for an operation to take batched operands. In each, `work` is that operation, and is
// given operands that are not in the innermost of their batches.

// It is called for each example.
std::vector<Array> for_each_example(const ExampleWork& work,
                                    std::span<const Array* const> operands);
// Its operands and results have `axis`, along which it works slice by slice. Each operand has the
// same extent there, or 1. The examples take their turns along that, but an operand that has 1 and
// does not vary is left to stretch.
std::vector<Array> with_batch_along(int axis, const ExampleWork& work,
                                    std::initializer_list<const Array*> operands);
// One of the operands, with the greatest extent that any has along the axis.
Array stretched_along(int axis, std::span<const Array> operands, int position);
inline Array with_batch_along(int axis, const Array& x,
                              const std::function<Array(const Array&)>& work) {
  const auto one = [&](std::span<const Array> own) { return std::vector{work(own[0])}; };
  return with_batch_along(axis, one, {&x}).front();
}
// It takes any number of further axes.
Array on_stack(const Array& x, const std::function<Array(const Array&)>& work);

// The primitives' own rules. Some operand is batched.
namespace batched {

Array node(DType type, const Shape& shape, const Operation& operation,
           std::span<const Array* const> inputs);
void overwrite(Array& target, std::span<const Slice> region, const Array& values);
void overwrite(Array& target, const Window& part, const Array& values);
void scatter(Array& target, const Array& offsets, const Array& values);

// Lets `change` write to the target's stack, which has every example of this batch.
void change_stack(Array& target, const BatchRef& batch, const std::function<void(Array&)>& change);

}  // namespace batched
}  // namespace kiln
