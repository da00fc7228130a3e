#include "exec/bounds.h"

#include "compiler/fusion/store_policy.h"
#include "exec/evaluate.h"

namespace kiln {

bool exceeds_node_limit(const Device& device, int weight) {
  return weight > store_policy::node_limit(device);
}

void bound_growth(const NodeRef& node) {
  const int limit = std::max(store_policy::node_limit(node->device), node->inputs.size() + 1);
  for (;;) {
    NodeRef cut;
    {
      const auto lock = lock_graph();
      const Walk walk(node);
      node->weight = walk.size();
      if (walk.size() <= limit) return;
      cut = store_policy::place_to_cut(walk, limit);
    }
    evaluate(Array(cut), store_policy::has_grown_too_large);
  }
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
  for (const Array& owed : store_policy::arrays_owed_by(node)) {
    if (owed.node()->owes_work) evaluate(owed, reason);
  }
}

}  // namespace kiln
