#include "compiler/fusion/store_policy.h"

#include "base/interrupt.h"
#include "graph/formula.h"

namespace kiln::store_policy {
namespace {

// In simple instructions: writing an element and reading it back.
constexpr double store_cost = 12;
// In simple instructions: what is never worth storing.
constexpr double trivial_cost = 6;
// A broadcast may be far larger than the program's own arrays, so it is computed this often rather
// than stored.
constexpr double most_uses_of_broadcast = 4;
constexpr double most_duplicated_code = 256;
// A result is small beside memory of this many times its size.
constexpr Index small_result_ratio = 8;

bool has_room_for(const Node& node) {
  const Target& target = node.device.target();
  const auto bytes = static_cast<size_t>(node.bytes());
  return bytes <= target.largest_allocation &&
         node.device.pool().bytes_in_use() + bytes <= target.memory / 2;
}

// A plan is kept, so it cannot ask what memory is free now.
bool fits(const PlanNode& node, const Target& target) {
  const auto bytes = static_cast<size_t>(node.elements() * size_of(node.type));
  return bytes <= std::min(target.memory / 4, target.largest_allocation);
}

}  // namespace

bool is_overworked(const Node& node) {
  const Kind kind = node.operation.kind;
  if (kind == Kind::reduce || kind == Kind::generator) return node.evaluations >= 1;
  const bool is_free = kind == Kind::leaf || kind == Kind::constant || kind == Kind::reshape ||
                       node.operation.formula == &identity_formula;
  return !is_free && node.evaluations >= 2;
}

// A broadcast of cheap work is quicker to compute again than to load.
bool deserves_expanding(const Node& node) {
  return node.evaluations >= 2 && node.cost > store_cost && has_room_for(node);
}

const char* reason_to_store(const PlanNode& node, const Uses& uses, const Target& target) {
  if (node.demand == Demand::reused) return "it has been computed before";
  if (node.kind() == Kind::scan) return "a scan has a kernel of its own";
  if (node.space.chunks > 1) return "it is the first half of a split reduction";
  const bool only_moves =
      moves_elements(node.kind()) || node.operation.formula == &identity_formula;
  if (node.kind() == Kind::leaf || node.kind() == Kind::constant || only_moves) return nullptr;

  if (node.kind() == Kind::reduce) {
    // A GPU would have too few threads for such loops.
    const bool needs_subgroups = target.kind == TargetKind::gpu && node.space.by_subgroups &&
                                 node.elements() <= 1 << 15 &&
                                 element_count(node.space.shape) > 1 << 16;
    if (!uses.are_all_per_row &&
        (node.space.row_length() > longest_inner_loop || needs_subgroups)) {
      return "it is too long a reduction for an inner loop";
    }
    // Even a part of a split reduction costs all of its first half.
    const bool is_small = uses.are_all_per_row && node.elements() * 32 <= node.source_elements;
    if (node.demand == Demand::later && (is_small || node.ends_split)) {
      return "it is small and may be needed again";
    }
  }
  if (uses.count > 1 && static_cast<double>(uses.count - 1) * node.code > most_duplicated_code) {
    return "its code would be repeated too often";
  }
  const auto elements = static_cast<double>(node.elements());
  const double launch_cost = target.kind == TargetKind::gpu ? 1 << 24 : 1 << 14;
  const double wasted = (uses.evaluations - elements) * node.cost;
  if (node.cost > trivial_cost && wasted > store_cost * elements + launch_cost &&
      (!is_expansion(node.elements(), node.source_elements) ||
       (uses.evaluations > most_uses_of_broadcast * elements && fits(node, target)))) {
    return "computing it at each use would cost more";
  }
  return nullptr;
}

bool is_worth_staging(const PlanNode& node, const Uses& uses) {
  const auto elements = static_cast<double>(node.elements());
  return node.kind() == Kind::map && node.cost > trivial_cost && uses.count > 1 &&
         uses.evaluations > 1.5 * elements && !is_expansion(node.elements(), node.source_elements);
}

// A kernel that assigns is never interrupted, so long work on the host goes before it.
bool precedes_assignment(const NodeRef& source, Index written) {
  if (source->weight <= 1 || !can_be_interrupted() ||
      source->device.target().kind != TargetKind::cpu)
    return false;
  constexpr double longest_work = 0x1p31;
  // Without a reduction, no node is much larger than what is written.
  if (!source->owes_work && static_cast<double>(written) * source->weight < longest_work)
    return false;
  double work = 0;
  const auto lock = lock_graph();
  const Walk walk(source);
  for (int position = 0; position < walk.size(); ++position) {
    if (!walk[position].is_leaf()) work += static_cast<double>(element_count(walk[position].shape));
  }
  return work > std::max(longest_work, store_cost * static_cast<double>(written));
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
      owed.emplace_back(NodeRef(node));
      continue;
    }
    node.owes_work = false;
    for (const NodeRef& input : node.inputs) {
      if (input) is_reached[input->walk_position] = true;
    }
  }
  return owed;
}

bool is_worth_settling(const Node& node, Index pinned, Need need) {
  if (need == Need::dire) return pinned > room_of(node);
  if (pinned >= small_result_ratio * room_of(node)) return true;
  Pool& pool = node.device.pool();
  return need == Need::pressing && pool.manager().is_too_much(pool, pinned, node.bytes());
}

}  // namespace kiln::store_policy
