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
  node.older = std::exchange(newest_held, &node);
  if (node.older != nullptr) node.older->newer = &node;
}

void unlink(Node& node) {
  if (newest_settled == &node) newest_settled = node.older;
  (node.newer != nullptr ? node.newer->older : newest_held) = node.older;
  if (node.older != nullptr) node.older->newer = node.newer;
  node.newer = node.older = nullptr;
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
  if (storage->is_sliced) return;
  const Index bytes = std::max(leaf.bytes(), least_buffer_bytes);
  if (2 * bytes <= static_cast<Index>(storage->bytes)) become_sliced(storage);
}

void enter_storage(Node& leaf) {
  Storage& storage = *leaf.storage;
  leaf.can_be_found.store(true, std::memory_order_relaxed);
  const std::lock_guard lock(storage.leaves_mutex);
  leaf.older = std::exchange(storage.first_leaf, &leaf);
  if (leaf.older != nullptr) leaf.older->newer = &leaf;
  ++storage.leaf_count;
}

void leave_storage(Node& leaf) {
  Storage& storage = *leaf.storage;
  const std::lock_guard lock(storage.leaves_mutex);
  (leaf.newer != nullptr ? leaf.newer->older : storage.first_leaf) = leaf.older;
  if (leaf.older != nullptr) leaf.older->newer = leaf.newer;
  leaf.newer = leaf.older = nullptr;
  --storage.leaf_count;
}

// A long chain would overflow a small stack if each destructor called the next.
void release_in_a_loop(InputList<NodeRef>& inputs) noexcept {
  thread_local std::vector<NodeRef>* outermost = nullptr;
  std::vector<NodeRef> waiting;
  if (outermost == nullptr) outermost = &waiting;
  try {
    for (NodeRef& input : inputs) {
      NodeRef own = std::exchange(input, nullptr);
      if (own && own.use_count() == 1) outermost->push_back(std::move(own));
    }
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
    // The rest go the usual way.
  }
  if (outermost != &waiting) return;
  while (!waiting.empty()) {
    const NodeRef last = std::move(waiting.back());
    waiting.pop_back();
  }
  outermost = nullptr;
}

// Every walk uses the same room.
struct WalkRoom {
  std::vector<const NodeRef*> nodes, path;
  std::vector<const Node*> deciding;
};

WalkRoom& walk_room() {
  static auto* const room = new WalkRoom;
  return *room;
}

}  // namespace

void become_sliced(const std::shared_ptr<Storage>& storage) {
  if (storage->is_sliced) return;
  if (sliced().size() == sliced().capacity()) {
    forget_dead_storages();
    sliced().reserve(2 * sliced().size());
  }
  sliced().push_back(storage);
  storage->is_sliced = true;
}

Node::~Node() {
  if (is_leaf() && storage) leave_storage(*this);
  if (weight.load(std::memory_order_relaxed) > usual_expression_nodes) release_in_a_loop(inputs);
}

void become_leaf(Node& node, std::shared_ptr<Storage> storage, Index offset, const Strides& strides,
                 bool borrows) {
  note_slice(node, storage);
  node.source_elements.store(element_count(node.shape), std::memory_order_relaxed);
  node.operation.strides = strides;
  node.operation.offset = offset;
  if (!node.is_leaf()) {
    if (node.handles > 0) unlink(node);
    node.operation.kind = Kind::leaf;
    node.operation.formula = nullptr;
    node.operation.owner.reset();
    node.operation.view.clear();
    for (NodeRef& input : node.inputs) input.reset();
    node.twin.reset();
    node.weight.store(1, std::memory_order_relaxed);
    node.allowance.store(0, std::memory_order_relaxed);
    node.owes_work.store(false, std::memory_order_relaxed);
  } else if (node.storage) {
    leave_storage(node);
  }
  node.is_exposed.store(storage->is_exposed, std::memory_order_relaxed);
  node.borrows.store(borrows, std::memory_order_relaxed);
  node.storage = std::move(storage);
  enter_storage(node);
}

void become_window(Node& node) {
  const Operation& operation = node.operation;
  if (!moves_elements(operation.kind)) return;
  const Node& source = *node.inputs[0];
  if (!source.is_leaf()) return;
  Index offset = source.operation.offset;
  std::optional<Strides> strides;
  if (operation.kind == Kind::reshape) {
    strides = restrided(source.shape, source.operation.strides, node.shape);
  } else if (std::ranges::all_of(operation.view, &AxisMap::is_movable)) {
    strides = Strides::filled(node.shape.size(), 0);
    for (int axis = 0; const AxisMap& map : operation.view) {
      const Index stride = source.operation.strides[axis++];
      offset += map.offset * stride;
      if (map.steps[0].axis < strides->size())
        (*strides)[map.steps[0].axis] += map.steps[0].factor * stride;
    }
  }
  if (strides) become_leaf(node, source.storage, offset, *strides, true);
}

std::vector<NodeRef> leaves_of(const Storage& storage) {
  std::vector<NodeRef> leaves;
  const std::lock_guard lock(storage.leaves_mutex);
  leaves.reserve(storage.leaf_count);
  for (Node* leaf = storage.first_leaf; leaf != nullptr; leaf = leaf->older) {
    if (NodeRef node = NodeRef::unless_dying(*leaf)) leaves.push_back(std::move(node));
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
  for (Node* node = newest_held; node != nullptr && node->held_since >= since; node = node->older) {
    if (&node->device == &device) nodes.emplace_back(*node);
  }
  return nodes;
}

std::vector<NodeRef> nodes_that_owe_work(const Device& device) {
  std::vector<NodeRef> nodes;
  const Node* const end = std::exchange(newest_settled, newest_held);
  for (Node* node = newest_held; node != end; node = node->older) {
    if (!node->owes_work) continue;
    newest_settled = node->older;
    if (&node->device == &device) nodes.emplace_back(*node);
  }
  return nodes;
}

Walk::Walk() : nodes_(walk_room().nodes) {}

void Walk::add(const NodeRef& root) {
  if (contains(*root)) return;
  std::vector<const NodeRef*>& path = walk_room().path;
  path.clear();
  for (const NodeRef* at = &root;;) {
    Node& node = **at;
    const NodeRef* next = node.inputs.begin();
    const NodeRef* const end = node.inputs.end();
    while (next != end && (*next == nullptr || contains(**next))) ++next;
    if (next != end) {
      path.push_back(std::exchange(at, next));
      continue;
    }
    nodes_.push_back(at);
    node.walk_position = size() - 1;
    if (path.empty()) return;
    at = path.back();
    path.pop_back();
  }
}

void Walk::truncate(int count) {
  for (; size() > count; nodes_.pop_back()) (*nodes_.back())->walk_position = -1;
}

std::vector<Index> Walk::source_elements() const {
  std::vector<Index> source(nodes_.size());
  for (int position = 0; position < size(); ++position) {
    const Node& node = (*this)[position];
    if (is_source(node.operation.kind)) {
      source[position] = element_count(node.shape);
      continue;
    }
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
    result[position] = is_expansion(element_count((*this)[position].shape), source[position]);
  return result;
}

int fast_axis_of(const Node& node) {
  // One input decides for each node, so there is only a path to follow.
  std::vector<const Node*>& path = walk_room().deciding;
  path.assign(1, &node);
  for (;;) {
    const Node& last = *path.back();
    if (last.operation.kind != Kind::map && !moves_elements(last.operation.kind)) break;
    const Index elements = element_count(last.shape);
    const auto* input = std::ranges::find_if(last.inputs, [&](const NodeRef& x) {
      return x && decides_fast_axis({&x->shape, x->source_elements}, elements);
    });
    if (input == last.inputs.end()) break;
    path.push_back(input->get());
  }
  int axis = fast_axis_of(path.back()->operation, path.back()->shape, {});
  for (size_t depth = path.size() - 1; depth > 0; --depth) {
    const SourceAxis input = {&path[depth]->shape, path[depth]->source_elements, axis};
    axis = fast_axis_of(path[depth - 1]->operation, path[depth - 1]->shape, {&input, 1});
  }
  return axis;
}

}  // namespace kiln
