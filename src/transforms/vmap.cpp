#include "transforms/vmap.h"

#include <numeric>

#include "base/error.h"
#include "ops/data/arrange.h"
#include "ops/data/transposes.h"

namespace kiln::transforms {
namespace {

using Draw = std::function<Array(const Shape&, const Arrays&)>;

// The vmaps that a thread is in.
class OpenBatch {
 public:
  explicit OpenBatch(BatchRef batch)
      : batch(std::move(batch)), outer(std::exchange(innermost, this)) {}
  OpenBatch(const OpenBatch&) = delete;
  OpenBatch& operator=(const OpenBatch&) = delete;
  ~OpenBatch() { innermost = outer; }

  static inline thread_local const OpenBatch* innermost = nullptr;
  const BatchRef batch;
  const OpenBatch* const outer;
};

Shape without_last(const Shape& shape) { return {shape.begin(), shape.end() - 1}; }
Index examples_along(const Array& stack) { return stack.size(stack.rank() - 1); }

// Nothing if the examples must be taken in turn.
std::optional<Arrays> together(const ArrayFunction& function, const Arrays& stacks) {
  const OpenBatch open(std::make_shared<Batch>(examples_along(stacks.front())));
  Arrays arrays;
  for (const Array& stack : stacks) arrays.push_back(examples_of_stack(stack, open.batch));
  try {
    arrays = function(arrays);
  } catch (...) {
    if (!open.batch->needs_loop) throw;
  }
  if (open.batch->needs_loop) return std::nullopt;
  for (Array& result : arrays) result = stack_of_examples(result, open.batch);
  return arrays;
}

Arrays in_turn(const ArrayFunction& function, const Arrays& stacks) {
  std::vector<Arrays> parts;
  for (Index example = 0; example < examples_along(stacks.front()); ++example) {
    Arrays arguments;
    for (const Array& stack : stacks) {
      arguments.push_back(
          reshape(ops::slice(stack, stack.rank() - 1, {example, 1}), without_last(stack.shape())));
    }
    const Arrays results = function(arguments);
    if (example == 0) parts.resize(results.size());
    if (results.size() != parts.size()) {
      fail(Error::size, "the function gave {} arrays for example {}, but {} for the first",
           results.size(), example, parts.size());
    }
    for (size_t slot = 0; slot < results.size(); ++slot) {
      const Array part = reshape(results[slot], ops::appended(results[slot].shape(), 1));
      parts[slot].push_back(part);
      if (part.shape() == parts[slot][0].shape() && part.type() == parts[slot][0].type()) continue;
      fail(Error::size, "result {} is {} for example {}, but must be alike for all the examples",
           slot, results[slot], example);
    }
  }
  Arrays results;
  for (const Arrays& each : parts) results.push_back(ops::join(each, each.front().rank() - 1));
  return results;
}

// One example of zeros shows what the results are like.
Arrays of_no_examples(const ArrayFunction& function, const Arrays& stacks) {
  Arrays zeros;
  for (const Array& x : stacks)
    zeros.push_back(constant(x.device(), {x.type()}, with_extent(x.shape(), x.rank() - 1, 1)));
  Arrays results = vmap(function, zeros);
  for (Array& x : results)
    x = allocate(x.device(), x.type(), with_extent(x.shape(), x.rank() - 1, 0));
  return results;
}

Array draw_within(const OpenBatch* open, const Shape& shape, Arrays parameters, const Draw& draw) {
  if (open == nullptr) return draw(shape, parameters);
  for (Array& x : parameters) {
    if (varies_in(x, open->batch)) x = stack_of_examples(broadcast(x, shape), open->batch);
  }
  return examples_of_stack(draw_within(open->outer, ops::appended(shape, open->batch->size),
                                       std::move(parameters), draw),
                           open->batch);
}

}  // namespace

Arrays vmap(const ArrayFunction& function, const Arrays& stacks) {
  if (stacks.empty()) fail(Error::argument, "vmap needs at least one array to map over");
  const Index count = examples_along(stacks.front());
  for (const Array& stack : stacks) {
    if (examples_along(stack) == count) continue;
    fail(Error::size, "one array that vmap maps over has {} examples, but another has {}", count,
         examples_along(stack));
  }
  if (count == 0) return of_no_examples(function, stacks);
  if (std::optional<Arrays> results = together(function, stacks)) return *std::move(results);
  return in_turn(function, stacks);
}

Array moved_axis(const Array& x, int from, int to) {
  Indices order = Indices::filled(x.rank(), 0);
  std::iota(order.begin(), order.end(), 0);
  Index* const axes = order.begin();
  if (from < to) std::rotate(axes + from, axes + from + 1, axes + to + 1);
  if (from > to) std::rotate(axes + to, axes + from, axes + from + 1);
  return ops::permute(x, order);
}

BatchRef current_batch() {
  return OpenBatch::innermost != nullptr ? OpenBatch::innermost->batch : nullptr;
}

Array draw_for_examples(const Shape& shape, const Arrays& parameters, const Draw& draw) {
  return draw_within(OpenBatch::innermost, shape, parameters, draw);
}

}  // namespace kiln::transforms
