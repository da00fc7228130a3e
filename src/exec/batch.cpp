#include "exec/batch.h"

#include "base/error.h"
#include "exec/evaluate.h"
#include "exec/tape.h"

namespace kiln {
namespace {

// What a batched array's node owns. The stack is held, since it is the user's array in all but
// name.
struct Examples {
  Examples(BatchRef batch, const Array& stack) : batch(std::move(batch)), stack(stack) {}

  const BatchRef batch;
  mutable Held stack;
};

const Examples& examples_of(const Array& x) {
  return *static_cast<const Examples*>(x.node()->operation.owner.get());
}

// `extent` lies along `axis`, and the axes between have extent 1.
Shape with_batch_axis(const Shape& shape, int axis, Index extent) {
  Shape longer = Shape::filled(axis + 1, 1);
  std::ranges::copy(shape, longer.begin());
  longer[axis] = extent;
  return longer;
}

Shape example_shape(const Array& stack) { return {stack.shape().begin(), stack.shape().end() - 1}; }

// The axes between them move up or down by one.
Array with_axis_moved(const Array& x, int from, int to) {
  Shape shape = x.shape();
  std::vector<AxisMap> axes(x.rank());
  bool keeps_order = true;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int place = axis == from ? to : axis - (axis > from) + (axis - (axis > from) >= to);
    keeps_order &= axis == from || place == axis || x.size(axis) == 1 || x.size(from) == 1;
    shape[place] = x.size(axis);
    axes[axis] = AxisMap::from(place);
  }
  return keeps_order ? reshape(x, shape) : view(x, shape, std::move(axes));
}

Array with_last_axes_swapped(const Array& x) {
  return with_axis_moved(x, x.rank() - 1, x.rank() - 2);
}

Array full_stack_of(const Array& x, const BatchRef& batch) {
  return broadcast(stack_of(x, batch, x.rank()), with_batch_axis(x.shape(), x.rank(), batch->size));
}

// The stack would not show that a gradient was lost.
BatchRef batch_of_untraced(std::span<const Array* const> operands) {
  for (const Array* operand : operands) require_untraced(*operand, "this operation");
  return innermost_batch(operands);
}

Array example_at(const Array& x, const BatchRef& batch, Index position) {
  if (!varies_in(x, batch)) return x;
  std::vector<AxisMap> axes = same_axes(x.rank() + 1);
  axes.back().offset = position;
  return reshape(
      view(stack_of(x, batch, x.rank()), with_batch_axis(x.shape(), x.rank(), 1), std::move(axes)),
      x.shape());
}

std::atomic<uint64_t> batches_made = 0;

}  // namespace

Batch::Batch(Index size) : size(size), serial(++batches_made) {}

const Generator example_generator = {
    "example", 0, 0,
    [](Indexer& /*indexer*/, const AffineIndex& /*position*/,
       std::span<const ir::Value> /*settings*/,
       DType /*result*/) -> Number { bug("a kernel was asked for an array that vmap maps over"); }};

BatchRef innermost_batch(std::span<const Array* const> arrays) {
  BatchRef innermost;
  for (const Array* x : arrays) {
    if (x == nullptr || !is_batched(*x)) continue;
    const BatchRef& own = examples_of(*x).batch;
    if (!innermost || own->serial > innermost->serial) innermost = own;
  }
  return innermost;
}

std::vector<BatchRef> batches_over(const Array& x) {
  std::vector<BatchRef> batches;
  for (const Array* at = &x; is_batched(*at); at = &examples_of(*at).stack.array())
    batches.push_back(examples_of(*at).batch);
  return batches;
}

bool varies_in(const Array& x, const BatchRef& batch) {
  return is_batched(x) &&
         (examples_of(x).batch == batch || varies_in(examples_of(x).stack.array(), batch));
}

Array examples_in(const Array& stack, const BatchRef& batch) {
  const NoGradScope no_grad;
  if (stack.is_empty()) return allocate(stack.device(), stack.type(), example_shape(stack));
  if (is_batched(stack) && examples_of(stack).batch->serial > batch->serial) {
    const Examples& inner = examples_of(stack);
    return examples_in(examples_in(with_last_axes_swapped(inner.stack.array()), batch),
                       inner.batch);
  }
  // The example does not show that it reads memory which the program can change.
  auto owner =
      std::make_shared<Examples>(batch, stack.node()->is_exposed ? evaluated_copy(stack) : stack);
  return Array(new_node(
      stack.device(), stack.type(), example_shape(stack),
      Operation{
          .kind = Kind::generator, .owner = std::move(owner), .generator = &example_generator}));
}

Array stack_of(const Array& x, const BatchRef& batch, int axis) {
  const NoGradScope no_grad;
  if (!varies_in(x, batch)) return reshape(x, with_batch_axis(x.shape(), axis, 1));
  const Examples& own = examples_of(x);
  const Array& stack = own.stack.array();
  return reshape(
      own.batch == batch
          ? stack
          : examples_in(with_last_axes_swapped(stack_of(stack, batch, stack.rank())), own.batch),
      with_batch_axis(x.shape(), axis, batch->size));
}

Array all_examples(const Array& x) {
  return is_batched(x) ? all_examples(examples_of(x).stack.array()) : x;
}

Array examples_in(const Array& stack, std::span<const BatchRef> batches) {
  if (batches.empty()) return stack;
  return examples_in(examples_in(stack, batches.back()), batches.first(batches.size() - 1));
}

void require_unbatched(const Array& x, const char* operation) {
  if (!is_batched(x)) return;
  fail(Error::not_supported,
       "{} is not possible under vmap, where {} stands for {} examples at once. Neither a branch "
       "nor a shape can depend on its elements",
       operation, x, examples_of(x).batch->size);
}

void require_one_example(const Array& x) {
  if (!is_batched(x)) return;
  examples_of(x).batch->needs_loop = true;
  fail(Error::not_supported, "this operation takes one example at a time, but {} stands for {}", x,
       examples_of(x).batch->size);
}

std::vector<Array> for_each_example(const ExampleWork& work,
                                    std::span<const Array* const> operands) {
  const BatchRef batch = batch_of_untraced(operands);
  const NoGradScope no_grad;
  for (const Array* operand : operands) {
    if (is_batched(*operand)) evaluate(*operand, "a loop reads each of its examples");
  }
  std::vector<Array> stacks;
  for (Index position = 0; position < batch->size; ++position) {
    std::vector<Array> examples;
    for (const Array* operand : operands) examples.push_back(example_at(*operand, batch, position));
    const std::vector<Array> results = work(examples);
    for (size_t slot = 0; slot < results.size(); ++slot) {
      const Array& result = results[slot];
      if (position == 0) {
        stacks.push_back(allocate(result.device(), result.type(),
                                  with_batch_axis(result.shape(), result.rank(), batch->size)));
      }
      std::vector<Slice> region;
      for (const Index extent : result.shape()) region.push_back({0, extent});
      region.push_back({position, 1});
      overwrite(stacks[slot], region, result);
    }
  }
  for (Array& stack : stacks) stack = examples_in(stack, batch);
  return stacks;
}

std::vector<Array> with_batch_along(int axis, const ExampleWork& work,
                                    std::initializer_list<const Array*> operands) {
  const BatchRef batch = batch_of_untraced(operands);
  const NoGradScope no_grad;
  Index extent = 1;
  for (const Array* x : operands) extent = std::max(extent, x->size(axis));
  std::vector<Array> merged;
  for (const Array* x : operands) {
    const Shape shape = with_extent(x->shape(), axis, extent);
    const bool stretches = x->size(axis) == 1 && !varies_in(*x, batch);
    merged.push_back(stretches ? *x
                               : reshape(with_axis_moved(full_stack_of(broadcast(*x, shape), batch),
                                                         x->rank(), axis + 1),
                                         with_extent(shape, axis, extent * batch->size)));
  }
  std::vector<Array> results = work(merged);
  for (Array& result : results) {
    if (result.is_empty()) continue;
    const int rank = result.rank();
    Shape split = with_batch_axis(with_extent(result.shape(), axis, extent), rank, batch->size);
    std::rotate(split.begin() + axis + 1, split.end() - 1, split.end());
    result = examples_in(with_axis_moved(reshape(result, split), axis + 1, rank), batch);
  }
  return results;
}

Array stretched_along(int axis, std::span<const Array> operands, int position) {
  Index extent = 1;
  for (const Array& x : operands) extent = std::max(extent, x.size(axis));
  return broadcast(operands[position], with_extent(operands[position].shape(), axis, extent));
}

Array on_stack(const Array& x, const std::function<Array(const Array&)>& work) {
  const BatchRef batch = batch_of_untraced(std::array{&x});
  const NoGradScope no_grad;
  return examples_in(work(stack_of(x, batch, x.rank())), batch);
}

void batched::change_stack(Array& target, const BatchRef& batch,
                           const std::function<void(Array&)>& change) {
  const NoGradScope no_grad;
  if (is_batched(target) && examples_of(target).batch == batch && target.node().use_count() == 1)
    return examples_of(target).stack.modify(change);
  if (storage_of(target) && target.node()->is_exposed) {
    fail(Error::not_supported,
         "the program has the address of {}, so it cannot be assigned what vmap maps over", target);
  }
  Array stack = full_stack_of(target, batch);
  change(stack);
  target = examples_in(stack, batch);
}

}  // namespace kiln
