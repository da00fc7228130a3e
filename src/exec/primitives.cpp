#include "exec/primitives.h"

#include "base/error.h"
#include "exec/bounds.h"
#include "exec/queue.h"
#include "exec/reclaim.h"
#include "exec/segment.h"
#include "exec/tracing.h"

namespace kiln {
namespace {

using Inputs = std::span<const Array* const>;

NodeRef make_leaf(Device& device, DType type, const Shape& shape, std::shared_ptr<Storage> storage,
                  Index offset, const Strides& strides, bool borrows = false) {
  auto node = new_node(device, type, shape);
  become_leaf(*node, std::move(storage), offset, strides, borrows);
  return node;
}

// The one place where a lazy result is made.
Array make_node(Device& device, DType type, const Shape& shape, Operation&& operation,
                Inputs inputs) {
  // An input has been through this.
  const auto is_alike = [&](const Array* x) {
    return x != nullptr && &x->shape() == &shape && x->type() == type;
  };
  if (std::ranges::none_of(inputs, is_alike)) check_fits(device, type, shape);
  const Index elements = element_count(shape);
  if (elements == 0) {
    return Array(new_node(device, type, shape, Operation{.strides = dense_strides(shape)}));
  }
  if (is_any_batched(inputs)) return batched::node(type, shape, operation, inputs);
  const Kind kind = operation.kind;
  bool owes_work = kind != Kind::constant && kind != Kind::map && kind != Kind::reshape;
  bool is_exposed = false;
  uint32_t traces = 0;
  int weight = 1;
  Index source_elements = 0;
  auto node = new_node(device, type, shape, std::move(operation));
  node->is_work.store(owes_work, std::memory_order_relaxed);
  node->inputs.make_room(inputs.size());
  auto* slot = node->inputs.begin();
  for (const Array* input : inputs) {
    if (input == nullptr) continue;
    if (&input->device() != &device) {
      fail(Error::device, "{} is on {}, not on {}", *input, input->device(), device);
    }
    if (input->is_empty()) bug("an array is made from the empty {}", *input);
    *slot++ = input->node();
    weight += input->node()->weight.load(std::memory_order_relaxed);
    source_elements =
        std::max(source_elements, input->node()->source_elements.load(std::memory_order_relaxed));
    owes_work |= input->node()->owes_work.load(std::memory_order_relaxed);
    is_exposed |= input->node()->is_exposed.load(std::memory_order_relaxed);
    traces |= input->node()->trace.load(std::memory_order_relaxed);
  }
  node->source_elements.store(is_source(kind) ? elements : source_elements,
                              std::memory_order_relaxed);
  note_origin(*node);
  node->owes_work.store(owes_work, std::memory_order_relaxed);
  node->is_exposed.store(is_exposed, std::memory_order_relaxed);
  bound_growth(node, weight);
  if (open_segment() != nullptr) note_node(Array(node), inputs);
  if (traces != 0 && !NoGradScope::is_on()) {
    const Operation& own = node->operation;
    if (Tracer* tracer = tracer_of(inputs))
      return tracer->made(Array(std::move(node)), own, inputs);
  }
  return Array(std::move(node));
}

Array make(Device& device, DType type, const Shape& shape, Operation&& operation,
           std::initializer_list<const Array*> inputs) {
  return make_node(device, type, shape, std::move(operation), inputs);
}

Array stretched(const Array& x, const Shape& shape) {
  return make(x.device(), x.type(), shape, {.kind = Kind::map, .formula = &identity_formula}, {&x});
}

Shape common_shape(const Array& a, const Shape& b) {
  auto shape = broadcast_shape(a.shape(), b);
  if (!shape) fail(Error::size, "{} does not stretch to dims {}", a, b);
  return *std::move(shape);
}

bool changes_nothing(const Array& x, const Shape& shape, const std::vector<AxisMap>& axes) {
  if (shape != x.shape()) return false;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto& [first, second] = axes[axis].steps;
    const bool stays =
        shape[axis] == 1 ? shape[first.axis] == 1 : first.axis == axis && first.factor == 1;
    if (axes[axis].offset != 0 || second.factor != 0 || !stays) return false;
  }
  return true;
}

// Whether the view keeps the order of the axes and reads runs of neighbouring elements.
bool is_plain_slice(const Shape& shape, const std::vector<AxisMap>& axes) {
  if (static_cast<int>(axes.size()) != shape.size()) return false;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const AxisMap::Multiple step = axes[axis].steps[0];
    const bool is_forward = axis == 0 ? step.factor == 1 : step.factor > 0;
    if (!axes[axis].is_movable() || step.axis != axis || !is_forward) return false;
  }
  return true;
}

AxisSet long_axes(const Array& x, AxisSet axes) {
  AxisSet result = 0;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (contains(axes, axis) && x.size(axis) != 1) result |= axis_bit(axis);
  }
  return result;
}

// The order in which a total is added follows from this. It is fixed now, since storing the input
// later would change it.
uint8_t present_fast_axis(const Array& x) {
  if (std::has_single_bit(long_axes(x, every_axis))) return first_long_axis(x.shape());
  const auto lock = lock_graph();
  return fast_axis_of(*x.node());
}

bool are_alike(const Node& a, const Node& b, int& budget) {
  if (&a == &b) return true;
  const Operation& own = a.operation;
  const Operation& other = b.operation;
  if (--budget < 0 || own.kind != other.kind || a.type != b.type || a.shape != b.shape)
    return false;
  if (a.is_leaf()) return a.storage == b.storage && coincide(a.window(), b.window());
  if (own.kind == Kind::constant) return own.values == other.values;
  return own.kind == Kind::map && own.formula == other.formula &&
         std::ranges::equal(a.inputs, b.inputs, [&](const NodeRef& x, const NodeRef& y) {
           return x && y ? are_alike(*x, *y, budget) : x == y;
         });
}

}  // namespace

void check_fits(const Device& device, DType type, const Shape& shape) {
  check_shape(shape);
  if (is_double(type) && !device.target().has_doubles) {
    fail(Error::no_doubles, "{} ({}) has no double precision, so it cannot hold {}{}", device,
         device.info().name, type, shape);
  }
}

Array allocate(Device& device, DType type, const Shape& shape) {
  check_fits(device, type, shape);
  if (element_count(shape) == 0) return make(device, type, shape, {}, {});
  flush_queue(device);  // What is queued may be keeping memory in use.
  bound_memory(device, element_count(shape) * size_of(type));
  auto storage = new_storage(device, type, element_count(shape));
  return Array(make_leaf(device, type, shape, std::move(storage), 0, dense_strides(shape)));
}

Array constant(Device& device, const Scalar& value, const Shape& shape) {
  check_fits(device, value.type, shape);
  if (element_count(shape) == 0) return make(device, value.type, shape, {}, {});
  NodeRef node = new_node(device, value.type, shape);
  node->operation.kind = Kind::constant;
  node->operation.values = {value.real, value.imag};
  return Array(std::move(node));
}

Array generate(Device& device, const Generator& generator, std::array<uint64_t, 2> settings,
               DType type, const Shape& shape) {
  return make(device, type, shape,
              {.kind = Kind::generator, .generator = &generator, .values = settings}, {});
}

Array result_of_call(std::shared_ptr<const void> call, DType type, const Shape& shape,
                     Inputs operands) {
  return make_node(operands[0]->device(), type, shape,
                   {.kind = Kind::call, .owner = std::move(call)}, operands);
}

Array node_like(Device& device, DType type, const Shape& shape, Operation&& operation,
                Inputs inputs) {
  return make_node(device, type, shape, std::move(operation), inputs);
}

std::optional<Scalar> known_value(const Array& x) {
  const auto lock = lock_graph();
  const Operation& operation = x.node()->operation;
  if (operation.kind != Kind::constant) return std::nullopt;
  return Scalar{x.type(), operation.values[0], operation.values[1]};
}

std::optional<Array> transposed_source(const Array& x) {
  const auto lock = lock_graph();
  Node& node = *x.node();
  if (node.operation.kind != Kind::view || node.inputs[0]->shape.size() != x.rank())
    return std::nullopt;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const AxisMap& map = node.operation.view[axis];
    const int other = axis < 2 ? 1 - axis : axis;
    if (!map.is_movable() || map.offset != 0 || map.steps[0].axis != other ||
        map.steps[0].factor != 1 || node.inputs[0]->shape[axis] != x.size(other)) {
      return std::nullopt;
    }
  }
  node.is_work = node.owes_work = false;
  return Array(node.inputs[0]);
}

bool are_same_arrays(const Array& a, const Array& b) {
  if (is_batched(a, b))
    return batches_over(a) == batches_over(b) && are_same_arrays(all_examples(a), all_examples(b));
  const auto lock = lock_graph();
  int budget = 32;
  return are_alike(*a.node(), *b.node(), budget);
}

std::optional<Shape> broadcast_shape(const Shape& a, const Shape& b) {
  Shape shape = a.size() >= b.size() ? a : b;
  for (int axis = 0; axis < std::min(a.size(), b.size()); ++axis) {
    if (a[axis] != b[axis] && a[axis] != 1 && b[axis] != 1) return std::nullopt;
    shape[axis] = a[axis] == 1 ? b[axis] : a[axis];
  }
  return shape;
}

Array map(const Formula& formula, DType type, std::initializer_list<const Array*> operands) {
  return map_many(formula, type, operands);
}

Array map_many(const Formula& formula, DType type, Inputs operands) {
  const Array& first = **operands.begin();
  std::optional<Shape> wider;
  const Shape* shape = &first.shape();
  for (const Array* operand : operands) {
    if (operand->rank() == 0 || operand == &first || operand->shape() == *shape) continue;
    shape = shape->size() == 0 ? &operand->shape() : &wider.emplace(common_shape(*operand, *shape));
  }
  return make_node(first.device(), type, *shape,
                   {.kind = Kind::map,
                    .formula = &formula,
                    .owner = formula.owner != nullptr ? formula.owner->lock() : nullptr},
                   operands);
}

Array broadcast(const Array& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  if (common_shape(x, shape) != shape) fail(Error::size, "{} is larger than dims {}", x, shape);
  return stretched(x, shape);
}

Array copy(const Array& x) { return as_work(stretched(x, x.shape())); }

Array as_work(Array x) {
  Node& node = *all_examples(x).node();
  const auto lock = lock_graph();
  if (!node.is_leaf()) node.owes_work = node.is_work = true;
  return x;
}

std::vector<AxisMap> same_axes(int rank) {
  std::vector<AxisMap> axes(rank);
  for (int axis = 0; axis < rank; ++axis) axes[axis] = AxisMap::from(axis);
  return axes;
}

Array view(const Array& x, const Shape& shape, std::vector<AxisMap> axes) {
  if (changes_nothing(x, shape, axes)) return x;
  if (Tracer* tracer = tracer_of(x)) return tracer->view(x, shape, axes);
  if (is_plain_slice(shape, axes) && element_count(shape) > 0 && !has_recipe(x)) {
    const auto lock = lock_graph();
    if (const Node& node = *x.node(); node.is_leaf()) {
      Index offset = node.operation.offset;
      Strides strides = node.operation.strides;
      for (int axis = 0; axis < x.rank(); ++axis) {
        offset += axes[axis].offset * strides[axis];
        strides[axis] *= axes[axis].steps[0].factor;
      }
      return Array(
          make_leaf(x.device(), x.type(), shape, node.storage, offset, strides, node.borrows));
    }
  }
  Array result =
      make(x.device(), x.type(), shape, {.kind = Kind::view, .view = std::move(axes)}, {&x});
  if (x.node()->borrows) {
    const auto lock = lock_graph();
    become_window(*result.node());
  }
  return result;
}

std::optional<Array> window(const Array& x, const Window& part) {
  const Node& node = *x.node();
  if (node.trace != 0 || node.is_exposed || has_recipe(x)) return std::nullopt;
  const bool has_gaps = !is_dense(part.shape, part.strides);
  const auto lock = lock_graph();
  if (!node.is_leaf() || !is_dense(node.shape, node.operation.strides)) return std::nullopt;
  return Array(make_leaf(
      node.device, node.type, part.shape, node.storage, node.operation.offset + part.offset,
      has_gaps ? part.strides : dense_strides(part.shape), has_gaps || node.borrows));
}

Array sliced_again(const Array& x, const std::function<void(const Array&)>& prepare) {
  auto lock = lock_graph();
  const Operation operation = x.node()->operation;
  if (operation.kind != Kind::view || !is_plain_slice(x.shape(), operation.view)) return x;
  const Array source(x.node()->inputs[0]);
  lock.unlock();
  prepare(source);
  return view(source, x.shape(), operation.view);
}

Array reshape(const Array& x, const Shape& shape) {
  if (shape == x.shape()) return x;
  if (Tracer* tracer = tracer_of(x)) return tracer->reshape(x, shape);
  check_shape(shape);
  if (element_count(shape) != x.elements()) {
    fail(Error::size, "{} has {} elements, but dims {} hold {}", x, x.elements(), shape,
         element_count(shape));
  }
  Array source = x;
  if (!x.is_empty() && !has_recipe(x)) {
    const auto lock = lock_graph();
    if (x.node()->operation.kind == Kind::reshape) source = Array(x.node()->inputs[0]);
    const Node& node = *source.node();
    if (node.is_leaf() && is_dense(node.shape, node.operation.strides)) {
      return Array(make_leaf(x.device(), x.type(), shape, node.storage, node.operation.offset,
                             dense_strides(shape), node.borrows));
    }
    if (node.is_leaf() && source.shape() != shape) {
      if (const auto strides = restrided(node.shape, node.operation.strides, shape)) {
        return Array(make_leaf(x.device(), x.type(), shape, node.storage, node.operation.offset,
                               *strides, true));
      }
    }
  }
  if (source.shape() == shape) return source;
  return make(x.device(), x.type(), shape, {.kind = Kind::reshape}, {&source});
}

Array gather(const Array& x, int axis, const Array& positions) {
  return make(x.device(), x.type(), common_shape(positions, with_extent(x.shape(), axis, 1)),
              {.kind = Kind::gather, .axes = axis_bit(axis)}, {&x, &positions});
}

Array reduce(Combine combine, const Array& x, AxisSet axes) {
  axes = long_axes(x, axes);
  // The minimum of a lone NaN is infinite, like that of many.
  if (axes == 0 && (combine == Combine::sum || combine == Combine::product)) return x;
  return make(
      x.device(), x.type(), collapsed(x.shape(), axes),
      {.kind = Kind::reduce, .combine = combine, .fast_axis = present_fast_axis(x), .axes = axes},
      {&x});
}

std::pair<Array, Array> reduce_labelled(Combine combine, const Array& x, const Array& labels,
                                        AxisSet axes) {
  Array best = reduce(combine == Combine::last_min_label ? Combine::min : Combine::max, x, axes);
  Array label = make(x.device(), labels.type(), best.shape(),
                     {.kind = Kind::reduce,
                      .combine = combine,
                      .fast_axis = present_fast_axis(x),
                      .axes = long_axes(x, axes)},
                     {&x, &labels});
  const auto lock = lock_graph();
  best.node()->twin = label.node();
  label.node()->twin = best.node();
  return {std::move(best), std::move(label)};
}

Array scan(Combine combine, const Array& x, int axis, const Array& preceding,
           const std::optional<Array>& restarts) {
  return make(x.device(), x.type(), x.shape(),
              {.kind = Kind::scan,
               .combine = combine,
               .fast_axis = present_fast_axis(x),
               .axes = axis_bit(axis)},
              {&x, &preceding, restarts ? &*restarts : nullptr});
}

}  // namespace kiln
