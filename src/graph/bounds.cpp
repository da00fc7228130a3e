#include "graph/bounds.h"

#include "device/registry.h"
#include "graph/evaluate.h"

namespace kiln {
namespace {

// The earliest large array that the user holds. In a loop that is the previous turn's result, so
// every cut gives the same kernel. Failing that, the heaviest input or, if that is a broadcast, a
// smaller array that it is made from.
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
  while (expansions[source->walk_position]) {
    source = heaviest_input(*source);
    if (weights[source->walk_position] < limit / 4) break;
    if (!expansions[source->walk_position] || source->bytes() < heaviest->bytes())
      heaviest = source;
  }
  return heaviest;
}

std::vector<Array> arrays_owed_by(const NodeRef& root) {
  const auto lock = lock_graph();
  const Walk walk(root);
  const std::vector<bool> expansions = walk.expansions();
  std::vector<bool> is_reached(walk.size());
  is_reached.back() = true;
  std::vector<Array> owed;
  for (int position = walk.size() - 1; position >= 0; --position) {
    Node& node = walk[position];
    if (!is_reached[position] || !node.owes_work) continue;
    const Kind kind = node.operation.kind;
    const bool is_broadcast = kind == Kind::map || kind == Kind::reshape ||
                              (kind == Kind::view && expansions[node.inputs[0]->walk_position]);
    if (!expansions[position] || (!is_broadcast && has_room_for(node))) {
      owed.emplace_back(node.shared_from_this());
      continue;
    }
    node.owes_work = false;
    for (const NodeRef& input : node.inputs) {
      if (input) is_reached[input->walk_position] = true;
    }
  }
  return owed;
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

bool has_room_for(const Node& node) {
  const DeviceInfo& info = node.device.info();
  const auto bytes = static_cast<size_t>(node.bytes());
  return bytes <= info.largest_allocation &&
         node.device.pool().bytes_in_use() + bytes <= info.memory / 2;
}

bool would_drop_work(const NodeRef& node) {
  if (!node->owes_work || node.use_count() > 1) return false;
  const auto lock = lock_graph();
  const Walk walk(node);
  std::vector<long> dropped(walk.size());
  dropped.back() = 1;
  for (int position = walk.size() - 1; position >= 0; --position) {
    const Node& own = walk[position];
    if (!own.owes_work || dropped[position] < walk.references(position)) continue;
    if (own.is_work) return true;
    for (const NodeRef& input : own.inputs) {
      if (input) ++dropped[input->walk_position];
    }
  }
  return false;
}

void evaluate_owed_work(const NodeRef& node, const char* reason) {
  for (const Array& owed : arrays_owed_by(node)) {
    if (owed.node()->owes_work) evaluate(owed, reason);
  }
}

}  // namespace kiln
