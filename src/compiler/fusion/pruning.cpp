// The store policy's rules for an expression that keeps growing.
#include <bit>
#include <map>
#include <numeric>

#include "backends/registry.h"
#include "compiler/fusion/costs.h"
#include "compiler/fusion/store_policy.h"
#include "graph/formula.h"

namespace kiln::store_policy {
namespace {

// In simple instructions. A compiler's time grows with them, and a loop gains little from more.
constexpr int most_cost_of_loop = 512;
constexpr int most_cost_of_formula = 1500;

// A kernel has fewer than 128 buffers and 4 KiB of parameters, which every device allows.
constexpr int most_leaves = 100;
constexpr int most_argument_words = 420;

bool is_step(const Node& node) { return !node.is_leaf() && node.operation.kind != Kind::constant; }

int cost_of_step(const Node& node) {
  const Operation& operation = node.operation;
  if (operation.kind == Kind::generator) return operation.generator->cost;
  if (operation.kind != Kind::map) return 2;
  static auto* const known = new std::map<std::pair<uint64_t, DType>, int>;
  const std::pair key(operation.formula->identity(), node.inputs[0]->type);
  if (const auto found = known->find(key); found != known->end()) return found->second;
  if (known->size() > 4096) known->clear();
  std::vector<DType> types;
  for (const NodeRef& input : node.inputs) {
    if (input) types.push_back(input->type);
  }
  return known->emplace(key, cost_of(*operation.formula, types, node.type).time).first->second;
}

// The positions of the nodes that do work, in the order in which they were made.
std::vector<int> steps_of(const Walk& walk) {
  std::vector<int> steps;
  for (int position = 0; position < walk.size(); ++position) {
    if (is_step(walk[position])) steps.push_back(position);
  }
  std::ranges::sort(steps, {}, [&](int position) { return walk[position].birth; });
  return steps;
}

// The shortest distance at which a third of the steps in a row repeat, or 0. The first and the last
// turn of a loop are partly missing.
int period_of(const Walk& walk, std::span<const int> steps) {
  const auto count = static_cast<int>(steps.size());
  const auto are_alike = [&](int a, int b) {
    const Node& first = walk[steps[a]];
    const Node& second = walk[steps[b]];
    return first.operation.kind == second.operation.kind &&
           first.operation.formula == second.operation.formula;
  };
  for (int period = 1; 2 * period <= count; ++period) {
    const int wanted = std::max(period, count / 3);
    for (int anchor = wanted - 1; anchor + period < count; anchor += wanted) {
      int first = anchor + 1;
      int end = anchor + 1;
      while (first > 0 && are_alike(first - 1, first - 1 + period)) --first;
      while (first <= anchor && end + period < count && are_alike(end, end + period)) ++end;
      if (end - first >= wanted) return period;
    }
  }
  return 0;
}

// For each position in the walk, the last step that reads it.
std::vector<int> last_uses(const Walk& walk, std::span<const int> steps) {
  std::vector<int> last_use(walk.size());
  for (int step = 0; step < std::ssize(steps); ++step) {
    for (const NodeRef& input : walk[steps[step]].inputs) {
      if (input) last_use[input->walk_position] = step;
    }
  }
  return last_use;
}

// A loop's turn reads the last few turns and some constants. A formula's terms may look as alike,
// but come back to many of those before them.
bool reaches_far_back(const Walk& walk, std::span<const int> steps, int period) {
  const std::vector<int> last_use = last_uses(walk, steps);
  size_t far = 0;
  for (int step = 0; step < std::ssize(steps); ++step)
    far += last_use[steps[step]] - step > 4 * period ? 1 : 0;
  return far > most_cut_arrays / 2;
}

// The arrays that pass from one turn of the loop to the next: where the fewest bytes are in use,
// with a whole turn still to come. Cutting there each time repeats one kernel.
std::vector<Array> state_of_loop(const Walk& walk, std::span<const int> steps, int period) {
  const auto count = static_cast<int>(steps.size());
  const std::vector<int> last_use = last_uses(walk, steps);
  // A broadcast stays lazy, unless each turn makes it afresh.
  const std::vector<bool> expansions = walk.expansions();
  const auto is_kept = [&](int step) {
    return !expansions[steps[step]] || last_use[steps[step]] - step <= period;
  };
  int end = 0;
  for (int cost = 0; end < count - period && (end < period || cost < most_cost_of_loop); ++end)
    cost += cost_of_step(walk[steps[end]]);
  std::vector<int> edges(walk.size());
  for (const int position : steps) {
    for (const NodeRef& input : walk[position].inputs) {
      if (input) ++edges[input->walk_position];
    }
  }
  std::vector<double> change(count + 1);
  const auto note_use = [&](int position, int first_step) {
    const auto bytes = static_cast<double>(walk[position].bytes());
    // Other expressions may be reading it too.
    const bool is_shared = walk.references(position) > edges[position] + walk[position].handles;
    change[first_step] += bytes;
    change[is_shared ? count : last_use[position] + 1] -= bytes;
  };
  for (int position = 0; position < walk.size(); ++position) {
    if (walk[position].is_leaf()) note_use(position, 0);
  }
  for (int step = 0; step < end; ++step) {
    if (is_kept(step)) note_use(steps[step], step + 1);
  }
  std::partial_sum(change.begin(), change.end(), change.begin());
  // What repeats may be only a stage of the loop's turn.
  int cut = end;
  for (int step = end - 1; step > std::max(std::min(end - period, end / 3), 0); --step) {
    if (change[step] < change[cut]) cut = step;
  }
  std::vector<Array> state;
  for (int step = 0; step < cut; ++step) {
    if (last_use[steps[step]] >= cut && is_kept(step))
      state.emplace_back(walk.reference(steps[step]));
  }
  return state;
}

std::vector<int> weights_of(const Walk& walk) {
  std::vector<int> weights(walk.size(), 1);
  for (int position = 0; position < walk.size(); ++position) {
    for (const NodeRef& input : walk[position].inputs) {
      if (input) weights[position] += weights[input->walk_position];
    }
    weights[position] = std::min(weights[position], position + 1);
  }
  return weights;
}

// The earliest large array that the user holds. Failing that, the heaviest input or, if that is a
// broadcast, a smaller array that it is made from.
NodeRef place_to_cut(const Walk& walk, int limit) {
  const std::vector<bool> expansions = walk.expansions();
  const std::vector<int> weights = weights_of(walk);
  for (int position = 0; position < walk.size(); ++position) {
    if (walk[position].handles > 0 && weights[position] >= limit / 2 && !expansions[position])
      return walk.reference(position);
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

}  // namespace

// A chain of operations has at most two nodes for each step.
int node_limit(const Device& device) {
  const int depth = expression_depth(device.info().backend).load(std::memory_order_relaxed);
  return 2 * std::clamp(depth, least_node_limit / 2, usual_expression_nodes / 2);
}

Pruning prune(const Walk& walk, int limit) {
  // A program that has asked for short expressions gets them.
  if (limit < usual_expression_nodes) return {{Array(place_to_cut(walk, limit))}, 0};
  const std::vector<int> steps = steps_of(walk);
  if (const int period = period_of(walk, steps);
      period > 0 && !reaches_far_back(walk, steps, period)) {
    std::vector<Array> state = state_of_loop(walk, steps, period);
    const auto three_turns = static_cast<unsigned>(Index{3} * period * walk.size() / steps.size());
    int allowance = std::min(static_cast<int>(std::bit_ceil(three_turns)), limit);
    // If most of it stays, its turns are too long for this limit.
    const auto is_cut_off = [&](int position) {
      return !state.empty() && walk[position].birth <= state.back().node()->birth;
    };
    if (limit > usual_expression_nodes ||
        3 * std::ranges::count_if(steps, is_cut_off) < 2 * std::ssize(steps))
      allowance = std::max(allowance, 2 * usual_expression_nodes);
    if (!state.empty() && state.size() <= most_cut_arrays) return {std::move(state), allowance};
    return {{Array(place_to_cut(walk, limit))}, allowance};
  }
  int cost = 0;
  for (const int position : steps) cost += cost_of_step(walk[position]);
  if (limit < max_expression_nodes && cost < most_cost_of_formula &&
      !is_too_much_for_a_kernel(walk))
    return {{}, 2 * limit};
  return {{Array(place_to_cut(walk, limit))}, limit};
}

std::vector<int> first_equal_constants(const Walk& walk) {
  std::vector<int> firsts(walk.size());
  std::iota(firsts.begin(), firsts.end(), 0);
  std::vector<int> table(std::bit_ceil(2 * firsts.size()), ir::none);
  for (int position = 0; position < walk.size(); ++position) {
    const Node& node = walk[position];
    if (node.operation.kind != Kind::constant || node.shape.size() > 0) continue;
    size_t place = node.operation.values[0] * 0x9e3779b97f4a7c15U >> 40;
    for (;; ++place) {
      int& known = table[place & (table.size() - 1)];
      if (known == ir::none) known = position;
      if (walk[known].type != node.type || walk[known].operation.values != node.operation.values)
        continue;
      firsts[position] = known;
      break;
    }
  }
  return firsts;
}

bool is_too_much_for_a_kernel(const Walk& walk) {
  if (walk.size() <= usual_expression_nodes) return false;
  int leaves = 0;
  int words = 0;
  int others = 0;  // Lowering recurses through these.
  for (int position = 0; position < walk.size(); ++position) {
    const Node& node = walk[position];
    const Kind kind = node.operation.kind;
    if (kind == Kind::map) continue;
    leaves += node.storage ? 1 : 0;
    others += is_step(node) ? 1 : 0;
    words += kind == Kind::constant ? (is_complex(node.type) ? 2 : 1) : 2 + node.shape.size() / 2;
  }
  if (words > most_argument_words) {
    for (int position = 0; const int first : first_equal_constants(walk))
      words -= first != position++ ? 1 : 0;
  }
  return leaves > most_leaves || words > most_argument_words || others > usual_expression_nodes;
}

Array half_of(const Walk& walk) {
  const std::vector<bool> expansions = walk.expansions();
  const std::vector<int> weights = weights_of(walk);
  const int last = walk.size() - 1;
  const int wanted =
      std::min(walk.size() / 2, *std::max_element(weights.begin(), weights.end() - 1));
  int found = ir::none;
  for (int position = 0; position < last; ++position) {
    if (weights[position] < wanted) continue;
    if (!expansions[position]) return Array(walk.reference(position));
    if (found == ir::none) found = position;
  }
  return Array(walk.reference(found));
}

}  // namespace kiln::store_policy
