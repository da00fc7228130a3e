#include "exec/evaluate.h"

#include "exec/bounds.h"
#include "exec/executor.h"
#include "exec/queue.h"
#include "exec/reclaim.h"
#include "exec/segment.h"
#include "exec/tracing.h"

namespace kiln {
namespace {

void make_room_for(std::span<const Array> arrays) {
  Device& device = arrays.front().device();
  Index bytes = 0;
  for (const Array& array : arrays) bytes += array.node()->bytes();
  if (device.pool().growth(bytes) == 0) return;
  auto lock = lock_graph();
  for (const Array& array : arrays) bytes -= array.node()->storage ? array.node()->bytes() : 0;
  lock.unlock();
  bound_memory(device, bytes);
}

// So that the caller may use the host's memory. The lock is the graph's.
void finish_writes(Device& device, std::unique_lock<BriefMutex>& lock) {
  flush_queue(device, lock);
  if (!device.has_backlog()) return;
  lock.unlock();
  device.catch_up();
  lock.lock();
}

void prepare_to_show_memory(const Array& array) {
  require_untraced(array, "this operation");
  if (is_batched(array)) require_one_example(array);
  forget_recipe(array);
}

}  // namespace

void evaluate(std::span<const Array> arrays, const char* reason) {
  if (arrays.empty()) return;
  if (std::ranges::any_of(arrays, is_batched<Array>)) {
    std::vector<Array> stacks;
    for (const Array& array : arrays) stacks.push_back(all_examples(array));
    return evaluate(stacks, reason);
  }
  make_room_for(arrays);
  for (std::span rest = arrays; !rest.empty();) rest = rest.subspan(execute(rest, {reason}));
  for (const Array& array : arrays) {
    if (array.node()->borrows) detach(array, reason);
  }
}

void launch_owed_work(Device& device) {
  auto lock = lock_graph();
  flush_queue(device, lock);
  // Newest first, so that the steps towards a result are fused into it and need nothing more.
  const std::vector<NodeRef> nodes = nodes_that_owe_work(device);
  for (const NodeRef& node : nodes) {
    if (!node->owes_work) continue;
    lock.unlock();
    evaluate_owed_work(node, "the program is waiting for the device");
    lock.lock();
  }
}

void finish(Device& device) {
  launch_owed_work(device);
  device.synchronize();
}

std::optional<Layout> current_layout(const Array& array) {
  const auto lock = lock_graph();
  const Node& node = *array.node();
  if (!node.is_leaf() || node.borrows) return std::nullopt;
  return Layout{node.storage, node.operation.offset, node.operation.strides};
}

std::shared_ptr<Storage> storage_of(const Array& array) {
  const auto lock = lock_graph();
  return array.node()->borrows ? nullptr : array.node()->storage;
}

Layout strided_layout_of(const Array& array) {
  prepare_to_show_memory(array);
  for (;; evaluate(array)) {
    auto lock = lock_graph();
    finish_writes(array.device(), lock);
    Node& node = *array.node();
    if (!node.is_leaf()) become_window(node);
    if (node.is_leaf()) return {node.storage, node.operation.offset, node.operation.strides};
  }
}

Layout layout_of(const Array& array) {
  prepare_to_show_memory(array);
  for (;; evaluate(array)) {
    auto lock = lock_graph();
    finish_writes(array.device(), lock);
    const Node& node = *array.node();
    if (!node.is_leaf()) continue;
    if (!node.borrows) return {node.storage, node.operation.offset, node.operation.strides};
    if (is_dense(node.shape, node.operation.strides))
      return {node.storage, node.operation.offset, dense_strides(node.shape)};
  }
}

Layout dense_layout_of(const Array& array) {
  Layout layout = layout_of(array);
  return is_dense(array.shape(), layout.strides) ? layout : layout_of(copy(array));
}

Array array_over(Device& device, DType type, const Shape& shape, const Layout& layout) {
  auto node = new_node(device, type, shape);
  const auto lock = lock_graph();
  become_leaf(*node, layout.storage, layout.offset, layout.strides);
  return Array(std::move(node));
}

Array upload(Device& device, DType type, const Shape& shape, const void* elements) {
  Array array = allocate(device, type, shape);
  if (!array.is_empty())
    device.upload(layout_of(array).address(type), elements, array.node()->bytes());
  return array;
}

void download(const Array& array, void* elements) {
  require_readable(array);
  if (array.is_empty()) return;
  const Layout layout = dense_layout_of(array);
  array.device().read(elements, layout.address(array.type()), array.node()->bytes());
}

Array moved_to(Device& device, const Array& array) {
  if (&array.device() == &device) return array;
  if (Tracer* tracer = tracer_of(array)) return tracer->moved_to(device, array);
  if (is_batched(array))
    return on_stack(array, [&](const Array& stack) { return moved_to(device, stack); });
  if (!array.is_empty() && device.info().backend == array.device().info().backend) {
    require_readable(array);
    const Layout from = dense_layout_of(array);
    Array moved = allocate(device, array.type(), array.shape());
    if (device.copy_from_peer(layout_of(moved).address(array.type()), array.device(),
                              from.address(array.type()), array.node()->bytes()))
      return moved;
  }
  std::vector<std::byte> bytes(array.node()->bytes());
  download(array, bytes.data());
  return upload(device, array.type(), array.shape(), bytes.data());
}

std::optional<Scalar> element_at_hand(const Array& array, Index position) {
  const Node& node = *array.node();
  if (node.device.target().kind != TargetKind::cpu || node.trace != 0) return std::nullopt;
  const auto lock = lock_graph();
  const Operation& operation = node.operation;
  if (operation.kind == Kind::constant)
    return Scalar{node.type, operation.values[0], operation.values[1]};
  if (!node.is_leaf() || !node.storage->is_at_rest() ||
      (position != 0 && !is_dense(node.shape, operation.strides)))
    return std::nullopt;
  const auto* memory = static_cast<const std::byte*>(node.storage->buffer.memory());
  return Scalar::read(memory + (operation.offset + position) * size_of(node.type), node.type);
}

Scalar first_element(const Array& array) {
  require_readable(array);
  std::array<uint64_t, 2> bits{};
  const Layout layout = layout_of(array);
  array.device().read(bits.data(), layout.address(array.type()), size_of(array.type()));
  return Scalar::read(bits.data(), array.type());
}

}  // namespace kiln
