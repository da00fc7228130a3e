#include "exec/bounds.h"

#include "compiler/fusion/store_policy.h"
#include "exec/call.h"
#include "exec/queue.h"

namespace kiln {

namespace {

// A sum of weights counts a shared node many times, and a walk for each new node would be slow.
// So the nodes of large expressions are marked and counted, each once. No expression that is all
// marked has more. The graph's lock guards it.
class Census {
 public:
  int count() const { return count_.load(std::memory_order_relaxed); }
  void restart() {
    ++mark_;
    count_.store(0, std::memory_order_relaxed);
  }

  void add(Node& root) {
    int count = this->count();
    pending_.assign(1, &root);
    while (!pending_.empty()) {
      Node& node = *pending_.back();
      pending_.pop_back();
      if (std::exchange(node.counted_in, mark_) == mark_) continue;
      count_.store(++count, std::memory_order_relaxed);
      for (const NodeRef& input : node.inputs) {
        if (input && input->counted_in != mark_) pending_.push_back(input.get());
      }
    }
  }

 private:
  uint32_t mark_ = 1;
  std::atomic<int> count_ = 0;
  std::vector<Node*> pending_;
};

Census& census() {
  static auto* const instance = new Census;
  return *instance;
}

int limit_of(const Node& node) {
  return std::max(store_policy::node_limit(node.device),
                  node.allowance.load(std::memory_order_relaxed));
}

// What should be evaluated. It needs the graph's lock.
std::vector<Array> overgrowth_of(const NodeRef& node) {
  const int limit = std::max(limit_of(*node), node->inputs.size() + 1);
  census().add(*node);
  node->weight = std::min<int>(node->weight, census().count());
  if (node->weight <= limit) return {};
  census().restart();
  census().add(*node);
  node->weight = census().count();
  if (node->weight <= limit) return {};
  const Walk walk(node);
  store_policy::Pruning pruning = store_policy::prune(walk, limit);
  for (int position = 0; position < walk.size(); ++position) {
    if (!walk[position].is_leaf()) walk[position].allowance = pruning.allowance;
  }
  return std::move(pruning.arrays);
}

}  // namespace

void bound_growth(const NodeRef& node, int most) {
  static std::atomic<uint64_t> births = 0;
  // If threads race, the order is only a little less exact.
  node->birth = births.load(std::memory_order_relaxed) + 1;
  births.store(node->birth, std::memory_order_relaxed);
  node->weight.store(most, std::memory_order_relaxed);
  if (most <= store_policy::least_node_limit) return;
  int allowance = 0;
  for (const NodeRef& input : node->inputs) {
    if (input) allowance = std::max(allowance, input->allowance.load(std::memory_order_relaxed));
  }
  node->allowance.store(allowance, std::memory_order_relaxed);
  if (most <= limit_of(*node)) return;
  // Their results are stored anyway, so they are the best places to cut.
  if (has_waiting_calls()) run_waiting_calls();
  for (;;) {
    auto lock = lock_graph();
    std::vector<Array> arrays = overgrowth_of(node);
    lock.unlock();
    if (arrays.empty()) return;
    if (has_queued_stencils(node->device)) {
      arrays.clear();
      flush_queue(node->device);
    }
    evaluate(arrays, store_policy::has_grown_too_large);
  }
}

bool is_near_node_limit(std::initializer_list<const Array*> arrays) {
  constexpr int steps = 8;
  int weight = steps;
  for (const Array* x : arrays)
    weight += x != nullptr ? x->node()->weight.load(std::memory_order_relaxed) : 0;
  if (weight <= store_policy::least_node_limit) return false;
  int limit = 0;
  for (const Array* x : arrays) limit = std::max(limit, x != nullptr ? limit_of(*x->node()) : 0);
  return std::min(weight, std::max(weight / 2, census().count()) + steps) > limit;
}

void halve(const NodeRef& node) {
  auto lock = lock_graph();
  const Array half = store_policy::half_of(Walk(node));
  lock.unlock();
  evaluate(half, store_policy::has_grown_too_large);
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
