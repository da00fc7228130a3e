#include "exec/update.h"

#include <numeric>

#include "base/interrupt.h"
#include "compiler/fusion/store_policy.h"
#include "exec/bounds.h"
#include "exec/call.h"
#include "exec/exposure.h"
#include "exec/hazards.h"
#include "exec/host_map.h"
#include "exec/host_moves.h"
#include "exec/queue.h"
#include "exec/reclaim.h"
#include "exec/segment.h"
#include "exec/tracing.h"

namespace kiln {
namespace {

using Sources = std::span<const Array* const>;

constexpr const char* is_assigned = "it is assigned";
constexpr const char* reads_changing = "it reads an array that is about to change";

// Copying this much takes less time than looking for another way.
constexpr Index trivial_bytes = 16 << 10;

// A region that leaves out no more than this at each end of each axis is an array's interior.
constexpr Index widest_border = 4;

Index total_bytes(const std::vector<Array>& arrays) {
  Index bytes = 0;
  for (const Array& array : arrays) bytes += array.node()->bytes();
  return bytes;
}

// Evaluates the lazy arrays that read the target, if together they are no larger than it.
void settle_readers(const Array& target) {
  std::vector<Array> readers;
  Epoch searched = 0;
  {
    const auto lock = lock_graph();
    if (target.node()->handles > 0) return;
    searched = current_epoch;
    for (const NodeRef& candidate : held_lazy_nodes(target.device(), target.node()->read_since)) {
      const Walk walk(candidate);
      if (Walk::contains(*target.node())) readers.emplace_back(candidate);
    }
  }
  if (total_bytes(readers) > target.node()->bytes()) return;
  evaluate(readers, reads_changing);
  const auto lock = lock_graph();
  target.node()->read_since = searched;
}

Array store_node(std::shared_ptr<Storage> storage, DType type, Operation operation,
                 const Shape& shape, Sources sources) {
  for (const Array* source : sources) require_unbatched(*source, "writing to shared memory");
  Device& device = (*sources.begin())->device();
  operation.kind = Kind::store;
  auto node = new_node(device, type, shape, std::move(operation));
  node->storage = std::move(storage);
  note_origin(*node);
  std::ranges::transform(sources, node->inputs.begin(), &Array::node);
  int weight = 1;
  for (const Array* source : sources) weight += source->node()->weight;
  bound_growth(node, weight);
  return Array(std::move(node));
}

Array alarm_node(const Alarm& alarm, const Shape& shape) {
  const DType type = alarm.evidence.type();
  const Block log = {alarm.field.memory, FaultLog::capacity * sizeof(FaultLog::Record)};
  auto storage = std::make_shared<Storage>(alarm.evidence.device(), log, Ownership::borrowed);
  storage->allows_wide_access = false;
  storage->set_exposed(false);
  return store_node(std::move(storage), type,
                    {.offset = static_cast<Index>(alarm.field.offset) / size_of(type),
                     .strides = Strides::filled(shape.size(), 0)},
                    shape, std::array{&alarm.evidence, &alarm.trigger});
}

void prepare_sources(Sources sources, Index written) {
  for (const Array* source : sources) {
    require_untraced(*source, "writing to shared memory");
    if (store_policy::precedes_assignment(source->node(), written))
      evaluate(*source, store_policy::is_long_beside_assignment);
  }
}

// Threads write best along the axis on which the target's elements are neighbours.
void in_memory_order(Shape& shape, Strides& strides, Array& values) {
  Indices order = shape;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index axis) { return std::abs(strides[axis]); });
  const Array whole = broadcast(values, shape);
  const Strides given = strides;
  std::vector<AxisMap> axes(shape.size());
  for (int axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = whole.size(static_cast<int>(order[axis]));
    strides[axis] = given[order[axis]];
    axes[order[axis]] = AxisMap::from(axis);
  }
  values = view(whole, shape, std::move(axes));
}

// `companions` are other stores, for the same kernel.
void store(const Array& destination, const Window& place, Sources sources,
           std::vector<Array> companions = {}) {
  if (sources.size() == 1 && !ascends(place.shape, place.strides)) {
    Shape shape = place.shape;
    Strides strides = place.strides;
    Array values = *sources[0];
    in_memory_order(shape, strides, values);
    return store(destination, {shape, place.offset, strides}, std::array{&std::as_const(values)});
  }
  forget_recipe(destination);
  std::shared_ptr<Storage> storage;
  {
    auto lock = lock_graph();
    flush_queue(destination.device(), lock);
    storage = destination.node()->storage;
    storage->indices = {};
  }
  if (sources.size() == 1 && companions.empty() && copy_at_once(*storage, place, *sources[0]))
    return;
  Array node = store_node(std::move(storage), destination.type(),
                          {.offset = place.offset, .strides = place.strides}, place.shape, sources);
  if (companions.empty()) return evaluate(node, is_assigned);
  companions.push_back(std::move(node));
  evaluate(companions, is_assigned);
}

// It needs the graph's lock.
void become_part(const Array& values, const Array& target, const Window& place) {
  become_leaf(*values.node(), target.node()->storage, place.offset,
              restrided(place.shape, place.strides, values.shape()).value(), true);
}

// The values read what they replace. So no other thread may evaluate them meanwhile, and afterwards
// they are the target's elements. The lock is the graph's.
void store_in_step(const Array& target, const Window& place, const Array& values,
                   std::unique_lock<BriefMutex>& lock) {
  Storage& storage = *target.node()->storage;
  const auto finish = [](Storage* written) {
    const auto again = lock_graph();
    written->writer = {};
  };
  storage.writer = std::this_thread::get_id();
  const std::unique_ptr<Storage, decltype(finish)> guard(&storage);
  lock.unlock();
  // A thread that waits for this one may hold what an interrupt's handler needs.
  const InterruptsHeld held;
  store(target, place, std::array{&values});
  const auto again = lock_graph();
  if (!values.node()->is_leaf()) become_part(values, target, place);
}

struct Box {
  Indices corner;
  Shape shape;  // It has all the array's axes.
};

std::optional<Box> box_of(const Shape& whole, const Window& part) {
  Box box = {whole, Shape::filled(whole.size(), 1)};
  const Strides strides = dense_strides(whole);
  for (int axis = 0, next = 0; axis < part.shape.size(); ++axis) {
    if (part.shape[axis] == 1) continue;
    while (next < whole.size() && (whole[next] == 1 || strides[next] != part.strides[axis])) ++next;
    if (next == whole.size()) return std::nullopt;
    box.shape[next++] = part.shape[axis];
  }
  for (int axis = 0; axis < whole.size(); ++axis) {
    box.corner[axis] = part.offset / strides[axis] % whole[axis];
    if (box.corner[axis] + box.shape[axis] > whole[axis]) return std::nullopt;
  }
  return box;
}

bool is_interior(const Shape& whole, const Window& part) {
  if (2 * element_count(part.shape) < element_count(whole)) return false;
  const std::optional<Box> box = box_of(whole, part);
  for (int axis = 0; box && axis < whole.size(); ++axis) {
    if (std::max(box->corner[axis], whole[axis] - box->shape[axis] - box->corner[axis]) >
        widest_border)
      return false;
  }
  return box.has_value();
}

const Formula merge_formula = {"merge",
                               [](std::span<const Number> operands, DType /*result*/) {
                                 const auto choose = [&](ir::Value Number::*part) {
                                   const ir::Value chosen = operands[1].*part;
                                   if (!chosen.exists()) return chosen;
                                   const DType type =
                                       chosen.type() == DType::b8 ? DType::u8 : chosen.type();
                                   return select(cast(operands[0].real, DType::b8),
                                                 cast(chosen, type), cast(operands[2].*part, type));
                                 };
                                 return Number(choose(&Number::real), choose(&Number::imag));
                               },
                               nullptr,
                               nullptr,
                               0,
                               true};

// Replaces the target by a new array, in one pass, where writing in place would take two.
bool merge(Array& target, const Window& part, const Array& values) {
  const std::optional<Box> box = box_of(target.shape(), part);
  if (!box || target.node()->is_exposed) return false;
  std::vector<AxisMap> axes(target.rank());
  for (int axis = 0; axis < target.rank(); ++axis)
    axes[axis] = AxisMap::from(axis, -box->corner[axis], 1, Border::zero);
  const Array everywhere = constant(target.device(), {DType::b8, 1}, box->shape);
  const Array is_inside = view(everywhere, target.shape(), axes);
  const Array placed =
      view(reshape(broadcast(values, part.shape), box->shape), target.shape(), std::move(axes));
  Array merged = map(merge_formula, target.type(), {&is_inside, &placed, &target});
  evaluate_soon({&merged, 1}, is_assigned);
  target = std::move(merged);
  return true;
}

enum class Outcome { written, shared, costly };

// `place` and `reach` count from the target's first element. With `may_merge`, it gives up if
// clearing the way would take as long as the write.
Outcome write_in_place(const Array& target, const Window& place, const Window& reach,
                       Sources sources, std::vector<Array>& companions, bool may_merge) {
  forget_recipe(target);
  bool has_settled = false;
  for (;;) {
    auto lock = lock_graph();
    const Index start = target.node()->operation.offset;
    const Window at = {place.shape, start + place.offset, place.strides};
    const Write write = {target, {reach.shape, start + reach.offset, reach.strides}, sources};
    Hazards hazards = hazards_of(write);
    if (!hazards.in_the_way.empty() && sources.size() == 1 && can_end_stage(target.device(), at)) {
      hazards = {};  // Its references would look like a user's.
      end_stage(target.device());
      hazards = hazards_of(write);
    }
    if (hazards.allows_writing() && sources.size() == 1) {
      if (map_at_once(*sources[0]->node(), *target.node()->storage, at)) {
        if (hazards.reads_in_step) become_part(*sources[0], target, at);
        return Outcome::written;
      }
      if (queue_store(target, at, *sources[0], hazards.reads_in_step)) return Outcome::written;
    }
    // What is in the way may be the queue's.
    if (flush_queue(target.device(), lock)) continue;
    if (hazards.allows_writing() && hazards.reads_in_step) {
      store_in_step(target, at, *sources[0], lock);
      return Outcome::written;
    }
    lock.unlock();
    if (hazards.allows_writing()) {
      store(target, at, sources, std::move(companions));
      return Outcome::written;
    }
    const Index whole = target.node()->bytes();
    const Index bytes = total_bytes(hazards.in_the_way);
    if (may_merge && (hazards.has_readers || 4 * bytes >= whole)) return Outcome::costly;
    Index viewed = 0;
    for (const Array& x : hazards.in_the_way)
      viewed += x.node()->weight == 1 ? x.node()->bytes() : 0;
    if (hazards.is_shared || viewed >= whole) return Outcome::shared;
    if (hazards.in_the_way.size() != 1 || !evaluate_at_once(hazards.in_the_way[0]))
      evaluate(hazards.in_the_way, reads_changing);
    const auto storage = storage_of(target);
    for (const Array& x : hazards.in_the_way) {
      if (storage_of(x) == storage) detach(x, "it views an array that is about to change");
    }
    if (!hazards.in_the_way.empty()) continue;
    if (std::exchange(has_settled, true) || whole <= trivial_bytes) return Outcome::shared;
    settle_readers(target);
  }
}

bool is_part_of_storage(const Array& array) {
  const auto storage = storage_of(array);
  return storage && static_cast<Index>(storage->bytes) > array.node()->bytes();
}

Array private_copy(const Array& target) {
  Array result = copy(target);
  evaluate(result, "an assignment must not change the other arrays that share it");
  return result;
}

// Whether any element lies in memory where it would not in a dense array.
bool has_gaps(const Array& x) {
  for (;; evaluate(x)) {
    const auto lock = lock_graph();
    const Node& node = *x.node();
    if (node.is_leaf() && !node.borrows) return !is_dense(node.shape, node.operation.strides);
  }
}

// Then writing in place would only end the run of steps that can share a kernel.
bool is_in_stencil_loop(const Array& target) {
  if (!has_queued_stencils(target.device())) return false;
  const auto lock = lock_graph();
  const Node& node = *target.node();
  return node.is_leaf() ? node.storage->is_stencil_step : node.operation.formula == &merge_formula;
}

// `place` and `reach` count through the flattened target.
void write(Array& target, const Window& place, const Window& reach, Sources sources,
           std::vector<Array> companions = {}) {
  const bool may_merge =
      sources.size() == 1 && !target.node()->is_exposed && is_interior(target.shape(), place);
  if (may_merge && (known_value(target) || is_in_stencil_loop(target)) &&
      merge(target, place, *sources[0]))
    return;
  // Fixed values at a border, or a source, can join the step before them.
  if (sources.size() == 1 && companions.empty() && target.node()->weight > 1 &&
      sources[0]->node()->weight == 1 && is_in_stencil_loop(target) &&
      merge(target, place, *sources[0]))
    return;
  prepare_sources(sources, element_count(place.shape));
  if (!has_gaps(target) &&
      write_in_place(target, place, reach, sources, companions, may_merge) == Outcome::written)
    return;
  if (may_merge && merge(target, place, *sources[0])) return;
  Array destination = private_copy(target);
  store(destination, place, sources, std::move(companions));
  target = std::move(destination);
}

}  // namespace

bool has_memory_to_itself(const Array& array) {
  flush_queue(array.device());
  if (!current_layout(array) || is_traced(array)) return false;
  if (array.node().use_count() > 1) settle_readers(array);
  forget_recipe(array);
  const auto lock = lock_graph();
  const Node& node = *array.node();
  node.storage->indices = {};  // The caller is about to write.
  return array.node().use_count() == 1 && node.storage.use_count() == 1 &&
         static_cast<Index>(node.storage->bytes) == node.bytes() &&
         is_dense(node.shape, node.operation.strides);
}

void make_private(Array& target) {
  evaluate(target);
  if (!has_memory_to_itself(target)) target = private_copy(target);
}

void overwrite(Array& target, std::span<const Slice> region, const Array& values) {
  Shape shape = target.shape();
  bool is_whole = true;
  for (int axis = 0; axis < shape.size(); ++axis) {
    is_whole &= region[axis].count == shape[axis] && (region[axis].step == 1 || shape[axis] == 1);
    shape[axis] = region[axis].count;
  }
  if (element_count(shape) == 0) return;
  if (Tracer* tracer = tracer_of(target, values)) return tracer->overwrite(target, region, values);
  if (is_batched(target, values)) return batched::overwrite(target, region, values);
  const auto replacement = [&] {
    return broadcast(values.node()->is_exposed ? copy(values) : values, shape);
  };
  if (awaits_call(target)) evaluate(target);
  if (is_whole && !current_layout(target)) {
    target = replacement();
    return;
  }
  const auto placed = [&](Strides strides, const auto& work) {
    Index offset = 0;
    for (int axis = 0; axis < shape.size(); ++axis) {
      offset += region[axis].first * strides[axis];
      strides[axis] *= region[axis].step;
    }
    return work(Window{shape, offset, strides});
  };
  const std::array sources = {&values};
  if (is_whole || (current_layout(target) && has_gaps(target))) {
    prepare_sources(sources, element_count(shape));
    // A layout that lived on would count as another user of the memory.
    const Strides strides = current_layout(target).value().strides;
    const Outcome outcome = placed(strides, [&](const Window& place) {
      std::vector<Array> none;
      return write_in_place(target, place, place, sources, none, false);
    });
    if (outcome == Outcome::written) return;
    if (is_whole) {
      target = replacement();
      return;
    }
  }
  placed(dense_strides(target.shape()),
         [&](const Window& place) { write(target, place, place, sources); });
}

void overwrite(Array& target, const Window& part, const Array& values) {
  if (is_batched(target, values)) return batched::overwrite(target, part, values);
  write(target, part, part, std::array{&values});
}

bool overwrite_at_once(const Array& target, Index position, const Scalar& value) {
  const Node& node = *target.node();
  if (node.device.target().kind != TargetKind::cpu || node.trace != 0) return false;
  forget_recipe(target);
  const auto lock = lock_graph();
  if (!node.is_leaf() || node.borrows || target.node().use_count() > 1 ||
      node.storage.use_count() > 1 || !node.storage->is_at_rest() ||
      !is_dense(node.shape, node.operation.strides))
    return false;
  node.storage->indices = {};
  auto* memory = static_cast<std::byte*>(node.storage->buffer.memory());
  value.write(memory + (node.operation.offset + position) * size_of(node.type));
  return true;
}

void overwrite_all(Array& target, const Array& values) {
  std::vector<Slice> whole;
  for (const Index extent : target.shape()) whole.push_back({0, extent});
  overwrite(target, whole, values);
}

void overwrite_flat(Array& target, Slice part, const Array& values) {
  const Shape line = with_extent(Shape::filled(target.rank(), 1), 0, part.count);
  if (part.count == target.elements() && part.step == 1)
    return overwrite_all(target, reshape(broadcast(values, line), target.shape()));
  if (part.count == 0) return;
  if (!is_traced(target, values))
    return overwrite(target, {line, part.first, Strides::filled(line.size(), part.step)}, values);
  Array flat = reshape(target, with_extent(line, 0, target.elements()));
  std::vector<Slice> region(line.size(), {0, 1});
  region[0] = part;
  overwrite(flat, region, values);
  target = reshape(flat, target.shape());
}

void write_through(Array& target, const Array& values) {
  Array slice = sliced_again(target, [](const Array& source) { evaluate(source); });
  if (is_part_of_storage(slice) && is_traced(target, values))
    refuse_gradient(is_traced(values) ? values : target, "writing through a slice");
  target = std::move(slice);
  if (!is_part_of_storage(target)) return overwrite_all(target, values);
  const Array own = private_copy(values);
  const Layout layout = layout_of(target);
  evaluate_readers(target.device(), *layout.storage, reads_changing);
  store(target, {target.shape(), layout.offset, layout.strides}, std::array{&own});
}

void overwrite_exposed(const Array& target, const Shape& shape, Index offset,
                       const Strides& strides, const Array& values) {
  if (element_count(shape) == 0) return;
  const std::array sources = {&values};
  prepare_sources(sources, element_count(shape));
  store(target, {shape, offset, strides}, sources);
}

void scatter_exposed(const Array& target, const Array& offsets, const Array& values) {
  if (offsets.is_empty()) return;
  const std::array sources = {&values, &offsets};
  prepare_sources(sources, offsets.elements());
  store(target, {offsets.shape(), 0, Strides::filled(offsets.rank(), 0)}, sources);
}

void record(const Alarm& alarm) {
  const Alarm whole = {alarm.field, all_examples(alarm.trigger), all_examples(alarm.evidence)};
  evaluate(alarm_node(whole, whole.trigger.shape()), is_assigned);
}

void scatter(Array& target, const Array& offsets, const Array& values,
             std::span<const Alarm> alarms) {
  if (offsets.is_empty()) return;
  if (is_batched(target, offsets, values)) {
    for (const Alarm& alarm : std::exchange(alarms, {})) record(alarm);
    if (!is_traced(target, values)) return batched::scatter(target, offsets, values);
  }
  std::vector<Array> records;
  for (const Alarm& alarm : alarms) records.push_back(alarm_node(alarm, offsets.shape()));
  if (Tracer* tracer = tracer_of(target, values)) {
    tracer->scatter(target, offsets, values);
    return evaluate(records, is_assigned);
  }
  write(target, {offsets.shape(), 0, Strides::filled(offsets.rank(), 0)},
        {{target.elements()}, 0, {1}}, std::array{&values, &offsets}, std::move(records));
}

}  // namespace kiln
