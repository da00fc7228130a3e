// Nodes are visited from the results down, so all the uses of a node are known when its turn comes.
// It is computed afresh at each use, unless the store policy has a reason against it.
#include "compiler/fusion/fusion.h"

#include <map>
#include <set>

#include "compiler/fusion/store_policy.h"
#include "graph/formula.h"

namespace kiln {
namespace {

using ir::none;

// Stands for the route from a kernel's iteration space to a node's coordinates.
using Path = int;
constexpr Path aligned = 0;

// An epilogue has few threads and few registers, so longer work is quicker in a kernel of its own.
constexpr double most_epilogue_cost = 200;

struct Use {
  int group;
  Path path;
  double evaluations;
  double copies = 1;  // Of its code, by unrolling.
};

class Planner {
 public:
  Planner(const Expression& expression, bool stages_neighbours)
      : expression_(expression),
        stages_neighbours_(stages_neighbours),
        uses_(expression.size()),
        fusion_{
            {}, std::vector(expression.size(), none), std::vector<const char*>(expression.size())} {
  }

  Fusion run() && {
    for (int id = expression_.size() - 1; id >= 0; --id) visit(id);
    for (Group& group : fusion_.groups) {
      for (auto* list : {&group.outputs, &group.reductions, &group.aligned})
        std::ranges::reverse(*list);
      // The reduction for which it took its iteration space may have gone to another group.
      const Shape& shape = expression_[group.outputs.front()].shape;
      const auto is_plain = [&](int output) {
        return expression_[output].shape == shape && expression_[output].kind() != Kind::scan;
      };
      if (group.reductions.empty() && std::ranges::all_of(group.outputs, is_plain))
        group.space = {shape};
    }
    return std::move(fusion_);
  }

 private:
  void visit(int id) {
    const PlanNode& node = expression_[id];
    std::vector<Use>& uses = uses_[id];
    for (const Use& use : uses) {
      if (use.path == aligned) fusion_.groups[use.group].aligned.push_back(id);
    }
    if (node.kind() == Kind::product) return place_product(id);
    if (node.demand == Demand::required) {
      store(id, nullptr);
    } else if (const char* reason =
                   store_policy::reason_to_store(node, summary_of_uses(id), expression_.target)) {
      store(id, reason);
    } else if (stages_neighbours_ && store_policy::is_worth_staging(node, summary_of_uses(id))) {
      store(id, store_policy::is_read_by_neighbours);
    }
    for (const Use& use : uses) compute(id, use);
  }

  // Whether each element of the group needs just one of the product's, at the same flat position.
  bool can_be_epilogue(int id, int index) const {
    const Group& group = fusion_.groups[index];
    const auto is_flat = [&](const Use& use) {
      return use.group != index || flat_paths_.contains(use.path);
    };
    return group.space.reduced == 0 && group.product == none && !is_scan(index) &&
           !group.wants_coarsening && !group.has_loops && group.cost <= most_epilogue_cost &&
           element_count(group.space.shape) == expression_[id].elements() &&
           std::ranges::all_of(uses_[id], is_flat);
  }

  // It is computed only once, with the first group that needs it if that can be its epilogue.
  void place_product(int id) {
    const PlanNode& node = expression_[id];
    int group = none;
    for (const Use& use : uses_[id]) group = std::max(group, use.group);
    if (group == none || !can_be_epilogue(id, group)) {
      group = static_cast<int>(fusion_.groups.size());
      fusion_.groups.push_back({IterationSpace{node.shape}});
    }
    fusion_.groups[group].product = id;
    const auto is_elsewhere = [&](const Use& use) { return use.group != group; };
    if (node.demand == Demand::none && std::ranges::none_of(uses_[id], is_elsewhere)) return;
    fusion_.groups[group].outputs.push_back(id);
    fusion_.stored_by[id] = group;
    if (node.demand != Demand::required) fusion_.reasons[id] = store_policy::is_a_product;
  }

  bool is_scan(int group) const {
    const auto& outputs = fusion_.groups[group].outputs;
    return !outputs.empty() && expression_[outputs.front()].kind() == Kind::scan;
  }

  // Whether the group's iteration space is this one, or can become it.
  bool fits(int group, const IterationSpace& space) const {
    const IterationSpace& own = fusion_.groups[group].space;
    if (is_scan(group) || fusion_.groups[group].product != none) return false;
    if (own.reduced != 0) return own == space;
    if (space.reduced == 0) return false;
    return own.shape == space.shape || (space.chunks == 1 && own.shape == space.rows_shape());
  }

  // Whether this use computes the node once for each row, alongside the reduction it follows.
  bool is_per_row(const PlanNode& node, const Use& use) const {
    return node.follows != none && use.path == aligned &&
           fits(use.group, expression_[node.follows].space);
  }

  store_policy::Uses summary_of_uses(int id) const {
    const PlanNode& node = expression_[id];
    store_policy::Uses summary = {.count = uses_[id].size()};
    for (const Use& use : uses_[id]) {
      const bool per_row = is_per_row(node, use);
      summary.evaluations += per_row ? static_cast<double>(node.elements()) : use.evaluations;
      summary.are_all_per_row &= per_row;
    }
    return summary;
  }

  bool can_join(int id, int group) const {
    const PlanNode& node = expression_[id];
    for (const Use& use : uses_[id]) {
      if (use.group > group || (use.group == group && use.path != aligned)) return false;
    }
    if (node.kind() == Kind::scan || is_scan(group) || fusion_.groups[group].product != none)
      return false;
    if (node.kind() == Kind::reduce) return fits(group, node.space);
    const IterationSpace& space = fusion_.groups[group].space;
    if (node.shape == space.shape) return true;
    return space.chunks == 1 && node.shape == space.rows_shape();
  }

  void store(int id, const char* reason) {
    const PlanNode& node = expression_[id];
    if (node.kind() == Kind::store && std::exchange(has_left_stage_, node.operation.starts_stage))
      first_of_stage_ = static_cast<int>(fusion_.groups.size());
    int group = first_of_stage_;
    while (group < static_cast<int>(fusion_.groups.size()) && !can_join(id, group)) ++group;
    if (group == static_cast<int>(fusion_.groups.size())) {
      const bool has_space = node.kind() == Kind::reduce || node.kind() == Kind::scan;
      fusion_.groups.push_back({has_space ? node.space : IterationSpace{node.shape}});
    }
    fusion_.groups[group].outputs.push_back(id);
    fusion_.stored_by[id] = group;
    fusion_.reasons[id] = reason;
    uses_[id] = {{group, aligned, static_cast<double>(node.elements())}};
  }

  // Makes the node part of a group, and so passes the use on to its inputs.
  void compute(int id, Use use) {
    const PlanNode& node = expression_[id];
    Group& group = fusion_.groups[use.group];
    group.code += node.own_code * use.copies;
    group.cost += node.own_cost * use.copies;
    group.has_views |= node.kind() == Kind::view;
    group.has_loops |= node.loops || node.kind() == Kind::reduce;
    if (node.kind() == Kind::generator) {
      group.shared_distance =
          std::max(group.shared_distance, node.operation.generator->shared_distance);
    }
    const bool per_row = is_per_row(node, use);
    if (per_row) {
      group.space = expression_[node.follows].space;
      use.evaluations = static_cast<double>(node.elements());
    }
    group.work += node.own_code * use.evaluations;
    Use passed = use;
    if (node.kind() == Kind::reduce && (per_row || node.space.chunks > 1)) {
      group.space = node.space;
      group.reductions.push_back(id);
      passed.evaluations = static_cast<double>(element_count(node.space.shape));
    } else if (node.kind() == Kind::reduce) {
      const Index length = node.space.row_length();
      passed.path = path_through(id, use.path);
      if (totals_coarsened_axis(node, use)) passed.path = aligned;
      passed.evaluations *= static_cast<double>(length);
      if (unrolls(length, expression_[node.inputs[0]].code))
        passed.copies *= static_cast<double>(length);
    } else if (moves_elements(node.kind()) || node.kind() == Kind::gather) {
      passed.path = path_through(id, use.path);
      if (node.kind() == Kind::reshape && flat_paths_.contains(use.path))
        flat_paths_.insert(passed.path);
    }
    for (int slot = 0; slot < node.inputs.size() && node.inputs[slot] != none; ++slot) {
      Use own = node.kind() == Kind::gather && slot == 1 ? use : passed;
      if (node.kind() == Kind::map || (node.kind() == Kind::gather && slot == 1))
        share_by_coarsening(node, expression_[node.inputs[slot]], own);
      add_use(node.inputs[slot], own);
    }
  }

  // A whole layer that stretches along the coarsened axis is computed or loaded once, if a thread
  // takes it all.
  void share_by_coarsening(const PlanNode& user, const PlanNode& input, Use& use) {
    Group& group = fusion_.groups[use.group];
    const int axis = group.space.coarsened_axis(expression_.target.kind);
    if (axis == none || use.path != aligned || is_scan(use.group) ||
        expression_.sizes.are_general() || user.shape != group.space.shape)
      return;
    const Index height = user.shape[axis];
    if (extent_of(input.shape, axis) != 1 || input.elements() * height != user.elements() ||
        input.kind() == Kind::constant)
      return;
    // Along memory, threads' accesses lie further apart, so there must be more to gain than a load.
    constexpr double least_shared_cost = 12;
    if (axis == first_long_axis(user.shape) && input.cost < least_shared_cost &&
        !group.wants_coarsening)
      return;
    group.wants_coarsening = true;
    use.evaluations /= static_cast<double>(height);
    use.copies /= static_cast<double>(height);
  }

  // Then its terms are those that the thread has anyway.
  bool totals_coarsened_axis(const PlanNode& node, const Use& use) const {
    const Group& group = fusion_.groups[use.group];
    const int axis = group.space.coarsened_axis(expression_.target.kind);
    return group.wants_coarsening && axis != none && use.path == aligned &&
           node.space.shape == group.space.shape && node.space.reduced == axis_bit(axis);
  }

  Path path_through(int id, Path path) {
    return paths_.try_emplace({id, path}, static_cast<Path>(paths_.size()) + 1).first->second;
  }

  void add_use(int id, const Use& use) {
    for (Use& known : uses_[id]) {
      if (known.group != use.group || known.path != use.path) continue;
      known.evaluations = std::max(known.evaluations, use.evaluations);
      return;
    }
    uses_[id].push_back(use);
  }

  const Expression& expression_;
  bool stages_neighbours_;
  std::vector<std::vector<Use>> uses_;
  std::map<std::pair<int, Path>, Path> paths_;
  std::set<Path> flat_paths_ = {aligned};  // Those through nothing but reshapes.
  Fusion fusion_;
  int first_of_stage_ = 0;  // No earlier group is open.
  bool has_left_stage_ = false;
};

}  // namespace

Fusion fuse(const Expression& expression, bool stages_neighbours) {
  return Planner(expression, stages_neighbours).run();
}

}  // namespace kiln
