#include "graph/node.h"

#include "graph/fast_axis.h"

namespace kiln {
namespace {

Node* newest_held = nullptr;
// Neither this nor any older one owes work. A garbage collector, such as Julia's, may leave
// hundreds of thousands of those held.
Node* newest_settled = nullptr;

void link(Node& node) {
  node.held_since = current_epoch.load(std::memory_order_relaxed);
  current_epoch.store(node.held_since + 1, std::memory_order_relaxed);
  node.older_held = std::exchange(newest_held, &node);
  if (node.older_held != nullptr) node.older_held->newer_held = &node;
}

void unlink(Node& node) {
  if (newest_settled == &node) newest_settled = node.older_held;
  (node.newer_held != nullptr ? node.newer_held->older_held : newest_held) = node.older_held;
  if (node.older_held != nullptr) node.older_held->newer_held = node.newer_held;
  node.newer_held = node.older_held = nullptr;
}

// Some may have died.
std::vector<std::weak_ptr<Storage>>& sliced() {
  static auto* const all = new std::vector<std::weak_ptr<Storage>>;
  return *all;
}

void forget_dead_storages() {
  std::erase_if(sliced(), [](const auto& storage) { return storage.expired(); });
}

void note_slice(const Node& leaf, const std::shared_ptr<Storage>& storage) {
  const Index bytes = std::max(leaf.bytes(), least_buffer_bytes);
  if (storage->is_sliced || 2 * bytes > static_cast<Index>(storage->bytes)) return;
  if (sliced().size() == sliced().capacity()) {
    forget_dead_storages();
    sliced().reserve(2 * sliced().size());
  }
  sliced().push_back(storage);
  storage->is_sliced = true;
}

bool lies_in(const NodeRef& node, const Storage& storage) {
  return node != nullptr && node->storage.get() == &storage;
}

}  // namespace

std::unique_lock<BriefMutex> lock_graph() {
  static BriefMutex mutex;
  return std::unique_lock(mutex);
}

void become_leaf(Node& node, std::shared_ptr<Storage> storage, Index offset, Strides strides) {
  note_slice(node, storage);
  auto& leaves = storage->leaves;
  if (leaves.size() == leaves.capacity()) {
    std::erase_if(leaves, [&](const auto& leaf) { return !lies_in(leaf.lock(), *storage); });
    leaves.reserve(2 * leaves.size());
  }
  leaves.push_back(node.weak_from_this());
  if (node.handles > 0 && !node.is_leaf()) unlink(node);
  node.operation = {.offset = offset, .strides = std::move(strides)};
  node.is_exposed.store(storage->is_exposed, std::memory_order_relaxed);
  node.storage = std::move(storage);
  node.inputs = {};
  node.twin.reset();
  node.weight.store(1, std::memory_order_relaxed);
  node.owes_work.store(false, std::memory_order_relaxed);
}

std::vector<NodeRef> leaves_of(const Storage& storage) {
  std::vector<NodeRef> leaves;
  for (const auto& leaf : storage.leaves) {
    if (NodeRef node = leaf.lock(); lies_in(node, storage)) leaves.push_back(std::move(node));
  }
  return leaves;
}

std::vector<std::shared_ptr<Storage>> sliced_storages() {
  forget_dead_storages();
  std::vector<std::shared_ptr<Storage>> storages;
  for (const auto& weak : sliced()) {
    if (auto storage = weak.lock()) storages.push_back(std::move(storage));
  }
  return storages;
}

void add_handle(Node& node) {
  if (node.handles++ == 0 && !node.is_leaf()) link(node);
}

void remove_handle(Node& node) {
  if (--node.handles == 0 && !node.is_leaf()) unlink(node);
}

std::vector<NodeRef> held_lazy_nodes(const Device& device, Epoch since) {
  std::vector<NodeRef> nodes;
  for (Node* node = newest_held; node != nullptr && node->held_since >= since;
       node = node->older_held) {
    if (&node->device == &device) nodes.push_back(node->shared_from_this());
  }
  return nodes;
}

std::vector<NodeRef> nodes_that_owe_work(const Device& device) {
  std::vector<NodeRef> nodes;
  const Node* const end = std::exchange(newest_settled, newest_held);
  for (Node* node = newest_held; node != end; node = node->older_held) {
    if (!node->owes_work) continue;
    newest_settled = node->older_held;
    if (&node->device == &device) nodes.push_back(node->shared_from_this());
  }
  return nodes;
}

void Walk::add(const NodeRef& root) {
  if (contains(*root)) return;
  // No expression is deeper than its nodes are many.
  std::array<const NodeRef*, max_expression_nodes + 2> path;
  size_t depth = 0;
  path[depth++] = &root;
  while (depth > 0) {
    const NodeRef& node = *path[depth - 1];
    const auto* next =
        std::find_if(node->inputs.begin(), node->inputs.end(),
                     [](const NodeRef& input) { return input != nullptr && !contains(*input); });
    if (next != node->inputs.end()) {
      path.at(depth++) = next;
      continue;
    }
    nodes_.push_back(node);
    node->walk_position = size() - 1;
    --depth;
  }
}

void Walk::truncate(int count) {
  for (; size() > count; nodes_.pop_back()) nodes_.back()->walk_position = -1;
}

std::vector<Index> Walk::source_elements() const {
  std::vector<Index> source(nodes_.size());
  for (int position = 0; position < size(); ++position) {
    const Node& node = *nodes_[position];
    if (node.is_leaf() || node.operation.kind == Kind::generator)
      source[position] = element_count(node.shape);
    for (const NodeRef& input : node.inputs) {
      if (input) source[position] = std::max(source[position], source[input->walk_position]);
    }
  }
  return source;
}

std::vector<bool> Walk::expansions() const {
  const std::vector<Index> source = source_elements();
  std::vector<bool> result(nodes_.size());
  for (int position = 0; position < size(); ++position)
    result[position] = is_expansion(element_count(nodes_[position]->shape), source[position]);
  return result;
}

int Walk::fast_axis() const {
  const std::vector<Index> source = source_elements();
  std::vector<int> axes;
  std::vector<Footprint> inputs;
  for (const NodeRef& node : nodes_) {
    inputs.clear();
    for (const NodeRef& input : node->inputs) {
      if (input)
        inputs.push_back({input->shape, source[input->walk_position], axes[input->walk_position]});
    }
    axes.push_back(fast_axis_of(node->operation, node->shape, inputs));
  }
  return axes.back();
}

std::vector<NodeRef> Walk::finish() {
  for (const NodeRef& node : nodes_) node->walk_position = -1;
  return std::exchange(nodes_, {});
}

}  // namespace kiln
