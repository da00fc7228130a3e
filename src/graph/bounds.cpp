#include "graph/bounds.h"

#include <unordered_set>

#include "device/registry.h"
#include "graph/evaluate.h"

namespace kiln {
namespace {

// The earliest large array that the user holds. In a loop that is the previous turn's result, so
// every cut gives the same kernel. Failing that, the heaviest input.
NodeRef place_to_cut(const Walk& walk, int limit) {
  const std::vector<bool> expansions = walk.expansions();
  std::vector<int> weights(walk.size(), 1);
  for (int position = 0; position < walk.size(); ++position) {
    Node& node = walk[position];
    for (const NodeRef& input : node.inputs) {
      if (input) weights[position] += weights[input->walk_position];
    }
    weights[position] = std::min(weights[position], position + 1);
    if (node.handles > 0 && weights[position] >= limit / 2 && !expansions[position]) {
      return node.shared_from_this();
    }
  }
  const auto heaviest_input = [&](const Node& node) {
    return *std::max_element(
        node.inputs.begin(), node.inputs.end(), [&](const auto& a, const auto& b) {
          return (a ? weights[a->walk_position] : 0) < (b ? weights[b->walk_position] : 0);
        });
  };
  NodeRef heaviest = heaviest_input(walk[walk.size() - 1]);
  NodeRef source = heaviest;
  while (expansions[source->walk_position]) source = heaviest_input(*source);
  return weights[source->walk_position] >= limit / 4 ? source : heaviest;
}

// The bytes of the buffers that an expression reads and the user no longer holds.
Index pinned_bytes(const NodeRef& root, std::unordered_map<const Storage*, bool>& is_pinned) {
  const Walk walk(root);
  std::unordered_set<const Storage*> seen;
  Index bytes = 0;
  for (int position = 0; position < walk.size(); ++position) {
    const Storage* storage = walk[position].storage.get();
    if (storage == nullptr || !seen.insert(storage).second) continue;
    if (walk[position].handles > 0) continue;
    const auto is_held = [](const NodeRef& leaf) { return leaf->handles > 0; };
    const auto [known, is_new] = is_pinned.try_emplace(storage);
    if (is_new) known->second = std::ranges::none_of(leaves_of(*storage), is_held);
    if (known->second) bytes += static_cast<Index>(storage->buffer.bytes());
  }
  return bytes;
}

}  // namespace

// A chain of operations has at most two nodes for each step.
int node_limit(const Device& device) {
  constexpr int least_depth = 8;
  const int depth = expression_depth(device.info().backend).load(std::memory_order_relaxed);
  return 2 * std::clamp(depth, least_depth, max_expression_nodes / 2);
}

void bound_growth(const NodeRef& node) {
  const int limit = std::max(node_limit(node->device), node->inputs.size() + 1);
  for (;;) {
    NodeRef cut;
    {
      const auto lock = lock_graph();
      const Walk walk(node);
      node->weight = walk.size();
      if (walk.size() <= limit) return;
      cut = place_to_cut(walk, limit);
    }
    evaluate(Array(cut), "its expression has grown too large");
  }
}

void bound_memory(Device& device) {
  thread_local bool is_busy = false;
  if (is_busy || !device.pool().is_pressed()) return;
  is_busy = true;
  const auto finish = [](Device* pressed) {
    is_busy = false;
    pressed->pool().note_relief();
  };
  const std::unique_ptr<Device, decltype(finish)> guard(&device);
  std::unordered_map<const Storage*, bool> is_pinned;  // A buffer may have very many views.
  auto lock = lock_graph();
  for (const NodeRef& node : held_lazy_nodes(device)) {
    // What a kernel has already computed on the way to something else is only a named step.
    const Index pinned =
        node->is_leaf() || node->evaluations > 0 ? 0 : pinned_bytes(node, is_pinned);
    if (pinned == 0) continue;
    lock.unlock();
    if (device.pool().manager().is_too_much(device.pool(), pinned, node->bytes()))
      evaluate(Array(node), "it keeps larger arrays alive");
    lock.lock();
  }
}

}  // namespace kiln
