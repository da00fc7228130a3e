// Each primitive on batched arrays is the same primitive on their stacks.
#include "base/error.h"
#include "exec/batch.h"
#include "exec/evaluate.h"
#include "exec/tracing.h"

namespace kiln::batched {
namespace {

Indices followed_by(const Indices& list, Index last) {
  Indices longer = Indices::filled(list.size() + 1, last);
  std::ranges::copy(list, longer.begin());
  return longer;
}

Array view_of_stack(const Array& x, const Shape& shape, std::vector<AxisMap> axes,
                    const BatchRef& batch) {
  for (AxisMap& map : axes) {
    for (AxisMap::Multiple& step : map.steps) {
      if (step.axis >= shape.size()) step = {};
    }
  }
  axes.push_back(AxisMap::from(shape.size()));
  return view(stack_of(x, batch, x.rank()), followed_by(shape, batch->size), std::move(axes));
}

Array stack_of_node(DType type, const Shape& shape, const Operation& operation,
                    std::span<const Array* const> inputs, const BatchRef& batch) {
  const NoGradScope no_grad;
  const Array& x = *inputs[0];
  const Shape whole = followed_by(shape, batch->size);
  if (operation.kind == Kind::view) return view_of_stack(x, shape, operation.view, batch);
  if (operation.kind == Kind::reshape) return reshape(stack_of(x, batch, x.rank()), whole);
  // What does not vary stretches along the batch as it is.
  std::vector<Array> stacks;
  for (const Array* input : inputs) {
    if (input == nullptr) continue;
    stacks.push_back(varies_in(*input, batch) ? stack_of(*input, batch, shape.size()) : *input);
  }
  const auto every_x = [&] { return broadcast(stacks[0], followed_by(x.shape(), batch->size)); };
  const int axis = std::countr_zero(operation.axes);
  switch (operation.kind) {
    case Kind::map: {
      std::vector<const Array*> operands;
      for (const Array& stack : stacks) operands.push_back(&stack);
      return broadcast(map_many(*operation.formula, type, operands), whole);
    }
    case Kind::gather: return gather(stack_of(x, batch, shape.size()), axis, stacks[1]);
    case Kind::reduce:
      if (!finds_label(operation.combine))
        return reduce(operation.combine, stacks[0], operation.axes);
      return reduce_labelled(operation.combine, every_x(), stacks[1], operation.axes).second;
    case Kind::scan:
      return scan(operation.combine, every_x(), axis, stacks[1],
                  stacks.size() > 2 ? std::optional(stacks[2]) : std::nullopt);
    default: bug("a node of kind {} has a batched input", static_cast<int>(operation.kind));
  }
}

const Formula offset_in_stack = {
    "offset_in_stack", [](std::span<const Number> operands, DType result) -> Number {
      const ir::Value offset = cast(operands[0].real, result);
      return select(offset < 0, offset, offset + cast(operands[1].real, result));
    }};

}  // namespace

Array node(DType type, const Shape& shape, const Operation& operation,
           std::span<const Array* const> inputs) {
  const BatchRef batch = innermost_batch(inputs);
  Array result = examples_in(stack_of_node(type, shape, operation, inputs, batch), batch);
  Tracer* tracer = NoGradScope::is_on() ? nullptr : tracer_of(inputs);
  return tracer != nullptr ? tracer->made(std::move(result), operation, inputs) : result;
}

void overwrite(Array& target, std::span<const Slice> region, const Array& values) {
  const BatchRef batch = innermost_batch(std::array{&std::as_const(target), &values});
  std::vector<Slice> whole(region.begin(), region.end());
  whole.push_back({0, batch->size});
  const Array stack = stack_of(values, batch, target.rank());
  change_stack(target, batch, [&](Array& own) { kiln::overwrite(own, whole, stack); });
}

void overwrite(Array& target, const Window& part, const Array& values) {
  const BatchRef batch = innermost_batch(std::array{&std::as_const(target), &values});
  const Window whole = {followed_by(part.shape, batch->size), part.offset,
                        followed_by(part.strides, target.elements())};
  const Array stack = stack_of(values, batch, part.shape.size());
  change_stack(target, batch, [&](Array& own) { kiln::overwrite(own, whole, stack); });
}

void scatter(Array& target, const Array& offsets, const Array& values) {
  const BatchRef batch = innermost_batch(std::array{&std::as_const(target), &offsets, &values});
  const int rank = std::max(offsets.rank(), values.rank());
  std::vector<Index> starts(batch->size);
  for (Index example = 0; example < batch->size; ++example)
    starts[example] = example * target.elements();
  const Array firsts = upload(target.device(), DType::s64,
                              followed_by(Shape::filled(rank, 1), batch->size), starts.data());
  const Array within = stack_of(offsets, batch, rank);
  const Array places =
      map(offset_in_stack, batch->size * target.elements() <= INT32_MAX ? DType::s32 : DType::s64,
          {&within, &firsts});
  const Array stack = stack_of(values, batch, rank);
  change_stack(target, batch, [&](Array& own) { kiln::scatter(own, places, stack); });
}

}  // namespace kiln::batched
