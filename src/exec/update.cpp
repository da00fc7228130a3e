#include "exec/update.h"

#include "compiler/fusion/store_policy.h"
#include "exec/bounds.h"
#include "exec/exposure.h"
#include "exec/reclaim.h"
#include "exec/tracing.h"

namespace kiln {
namespace {

// Copying this much takes less time than looking for another way.
constexpr Index trivial_bytes = 16 << 10;

// With more views than this, it is quicker to part from them all once than to check each time.
constexpr size_t most_checked_views = 256;

// The offsets between which all of an array's elements lie.
struct Reach {
  Index first, last;

  Reach(Index offset, const Shape& shape, const Strides& strides) : first(offset), last(offset) {
    for (int axis = 0; axis < shape.size(); ++axis) {
      (strides[axis] < 0 ? first : last) += (shape[axis] - 1) * strides[axis];
    }
  }
  bool meets(const Reach& other) const { return first <= other.last && other.first <= last; }
};

Index total_bytes(const std::vector<Array>& arrays) {
  Index bytes = 0;
  for (const Array& array : arrays) bytes += array.node()->bytes();
  return bytes;
}

// Evaluates the lazy arrays that read the target, if together they are no larger than it.
void settle_readers(const Array& target, std::vector<NodeRef> candidates) {
  std::vector<Array> readers;
  Epoch searched = 0;
  {
    const auto lock = lock_graph();
    if (target.node()->handles > 0) return;
    searched = current_epoch;
    std::erase_if(candidates, [](const NodeRef& node) { return node->handles > 0; });
    std::ranges::move(held_lazy_nodes(target.device(), target.node()->read_since),
                      std::back_inserter(candidates));
    for (const NodeRef& candidate : candidates) {
      const Walk walk(candidate);
      if (Walk::contains(*target.node())) readers.emplace_back(candidate);
    }
  }
  if (total_bytes(readers) > target.node()->bytes()) return;
  evaluate(readers, "it reads an array that is about to change");
  const auto lock = lock_graph();
  target.node()->read_since = searched;
}

// Gives memory of their own to the views that meet `written`, if together they are no larger than
// the target. False if anything can still see those elements.
bool detach_views(const Array& target, const Reach& written) {
  std::vector<Array> views;
  {
    const auto lock = lock_graph();
    const std::shared_ptr<Storage>& storage = target.node()->storage;
    if (storage.use_count() == 1) return true;
    const std::vector<NodeRef> leaves = leaves_of(*storage);
    storage->leaves.assign(leaves.begin(), leaves.end());
    // Any other owner is a launch or a copy that another thread is preparing.
    if (storage.use_count() > static_cast<long>(leaves.size())) return false;
    for (const NodeRef& leaf : leaves) {
      const Reach reach(leaf->operation.offset, leaf->shape, leaf->operation.strides);
      const bool is_in_the_way = leaves.size() > most_checked_views || reach.meets(written);
      if (leaf != target.node() && is_in_the_way) views.emplace_back(leaf);
    }
  }
  if (!views.empty() && total_bytes(views) >= target.node()->bytes()) return false;
  for (const Array& view : views) detach(view, "it views an array that is about to change");
  return true;
}

// `placed` says where the store would go, and `span` is the shape that its strides walk over.
bool can_write_in_place(const Array& target, const Shape& span, const Operation& placed,
                        std::initializer_list<const Array*> sources) {
  if (target.node().use_count() > 1 && target.node()->bytes() > trivial_bytes) {
    std::vector<NodeRef> nodes;
    for (const Array* source : sources) nodes.push_back(source->node());
    settle_readers(target, std::move(nodes));
  }
  const bool is_source = std::ranges::find(sources, &target) != sources.end();
  return target.node().use_count() == 1 && !is_source &&
         detach_views(target, Reach(placed.offset, span, placed.strides));
}

// On the host, one element that is already known needs no kernel.
bool store_at_once(const Array& destination, Index offset, const Array& source) {
  Device& device = destination.device();
  const DType type = destination.type();
  if (!device.target().is_host || is_complex(type)) return false;
  std::optional<Scalar> value = known_value(source);
  if (!value && current_layout(source)) value = first_element(source);
  if (value)
    device.upload(Layout{storage_of(destination), offset}.address(type), &value->real,
                  size_of(type));
  return value.has_value();
}

Array store_node(std::shared_ptr<Storage> storage, DType type, Operation operation,
                 const Shape& shape, std::initializer_list<const Array*> sources) {
  Device& device = (*sources.begin())->device();
  operation.kind = Kind::store;
  auto node = std::make_shared<Node>(device, type, shape, std::move(operation));
  node->storage = std::move(storage);
  std::ranges::transform(sources, node->inputs.begin(), &Array::node);
  int weight = 1;
  for (const Array* source : sources) weight += source->node()->weight;
  if (exceeds_node_limit(device, weight)) bound_growth(node);
  return Array(std::move(node));
}

Array alarm_node(const Alarm& alarm, const Shape& shape) {
  const DType type = alarm.evidence.type();
  const Block log = {alarm.field.memory, FaultLog::capacity * sizeof(FaultLog::Record)};
  auto storage = std::make_shared<Storage>(alarm.evidence.device(), log, Ownership::borrowed);
  storage->allows_wide_access = false;
  return store_node(std::move(storage), type,
                    {.offset = static_cast<Index>(alarm.field.offset) / size_of(type),
                     .strides = Strides::filled(shape.size(), 0)},
                    shape, {&alarm.evidence, &alarm.trigger});
}

// `companions` are other stores, for the same kernel.
void store(const Array& destination, Operation operation, const Shape& shape,
           std::initializer_list<const Array*> sources, std::vector<Array> companions = {}) {
  for (const Array* source : sources) {
    require_untraced(*source, "writing to shared memory");
    if (store_policy::precedes_assignment(source->node(), element_count(shape)))
      evaluate(*source, store_policy::is_long_beside_assignment);
  }
  if (sources.size() == 1 && element_count(shape) == 1 &&
      store_at_once(destination, operation.offset, **sources.begin()))
    return;
  Array node = store_node(layout_of(destination).storage, destination.type(), std::move(operation),
                          shape, sources);
  if (companions.empty()) return evaluate(node, "it is assigned");
  companions.push_back(std::move(node));
  evaluate(companions, "it is assigned");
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

// A store with these strides, which stays within that part of the flattened target.
void store_flat(Array& target, Slice part, const Strides& strides, const Shape& shape,
                std::initializer_list<const Array*> sources, std::vector<Array> companions = {}) {
  const auto start_in = [&](const Array& array) { return layout_of(array).offset + part.first; };
  const bool has_gaps = !is_dense(target.shape(), layout_of(target).strides);
  const Operation reach = {.offset = start_in(target), .strides = {part.step}};
  const bool is_in_place = !has_gaps && can_write_in_place(target, {part.count}, reach, sources);
  Array destination = is_in_place ? target : private_copy(target);
  store(destination, {.offset = start_in(destination), .strides = strides}, shape, sources,
        std::move(companions));
  target = std::move(destination);
}

}  // namespace

bool has_memory_to_itself(const Array& array) {
  if (!current_layout(array) || is_traced(array)) return false;
  if (array.node().use_count() > 1) settle_readers(array, {});
  const auto lock = lock_graph();
  const Node& node = *array.node();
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
  const auto replacement = [&] {
    return broadcast(values.node()->is_exposed ? copy(values) : values, shape);
  };
  if (is_whole && !current_layout(target)) {
    target = replacement();
    return;
  }
  const auto place_in = [&](const Array& array) {
    const Layout layout = layout_of(array);
    Operation placed = {.offset = layout.offset, .strides = layout.strides};
    for (int axis = 0; axis < shape.size(); ++axis) {
      placed.offset += region[axis].first * layout.strides[axis];
      placed.strides[axis] *= region[axis].step;
    }
    return placed;
  };
  Operation placed = place_in(target);
  if (can_write_in_place(target, shape, placed, {&values}))
    return store(target, std::move(placed), shape, {&values});
  if (is_whole) {
    target = replacement();
    return;
  }
  Array destination = private_copy(target);
  store(destination, place_in(destination), shape, {&values});
  target = std::move(destination);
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
    return store_flat(target, part, Strides::filled(line.size(), part.step), line, {&values});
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
  evaluate_readers(target.device(), *layout.storage, "it reads an array that is about to change");
  store(target, {.offset = layout.offset, .strides = layout.strides}, target.shape(), {&own});
}

void overwrite_exposed(const Array& target, const Shape& shape, Index offset,
                       const Strides& strides, const Array& values) {
  if (element_count(shape) > 0)
    store(target, {.offset = offset, .strides = strides}, shape, {&values});
}

void scatter_exposed(const Array& target, const Array& offsets, const Array& values) {
  if (offsets.is_empty()) return;
  store(target, {.strides = Strides::filled(offsets.rank(), 0)}, offsets.shape(),
        {&values, &offsets});
}

void scatter(Array& target, const Array& offsets, const Array& values,
             std::span<const Alarm> alarms) {
  if (offsets.is_empty()) return;
  std::vector<Array> records;
  for (const Alarm& alarm : alarms) records.push_back(alarm_node(alarm, offsets.shape()));
  if (Tracer* tracer = tracer_of(target, values)) {
    tracer->scatter(target, offsets, values);
    return evaluate(records, "it is assigned");
  }
  const Strides stays = Strides::filled(offsets.rank(), 0);
  store_flat(target, {0, target.elements()}, stays, offsets.shape(), {&values, &offsets},
             std::move(records));
}

}  // namespace kiln
