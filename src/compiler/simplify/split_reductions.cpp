#include "compiler/simplify/split_reductions.h"

#include <bit>

namespace kiln {
namespace {

using ir::none;

// Rows up to this long stay with one subgroup, so that what follows the reduction can be fused.
constexpr Index longest_whole_row = 32768;

class Splitter {
 public:
  Splitter(std::vector<PlanNode>& nodes, TargetKind target_kind, int& free_slot)
      : nodes_(nodes), target_kind_(target_kind), free_slot_(free_slot) {}

  // Gives its new id.
  int add(PlanNode node) {
    while (node.kind() == Kind::reduce || node.kind() == Kind::scan) {
      node.space = space_of(nodes_[node.inputs[0]].shape, node.operation.axes,
                            node.operation.fast_axis, node.operation, node.type, target_kind_);
      if (node.space.chunks == 1) break;
      split(node);
    }
    nodes_.push_back(std::move(node));
    return static_cast<int>(nodes_.size()) - 1;
  }

 private:
  // Leaves the node as the total of the chunks' totals.
  void split(PlanNode& node) {
    PlanNode partial = node;
    partial.shape = node.space.rows_shape();
    partial.demand = Demand::none;
    if (finds_label(node.operation.combine)) {
      node.inputs[1] = add_partial(partial);
      partial.type = nodes_[partial.inputs[0]].type;
      partial.inputs[1] = none;
      partial.operation.combine =
          node.operation.combine == Combine::last_min_label ? Combine::min : Combine::max;
    }
    node.inputs[0] = add_partial(partial);
    node.operation.axes = axis_bit(std::countr_zero(node.space.reduced));
    node.operation.fast_axis = first_long_axis(partial.shape);
    node.operation.run = 0;
    node.ends_split = true;
  }

  int add_partial(const PlanNode& partial) {
    // A minimum and its position ask for the same partial minima.
    const auto known = std::ranges::find_if(nodes_, [&](const PlanNode& node) {
      return node.space == partial.space && node.inputs == partial.inputs &&
             node.operation.combine == partial.operation.combine;
    });
    const auto id = static_cast<int>(known - nodes_.begin());
    if (known == nodes_.end()) nodes_.emplace_back(partial).slot = free_slot_++;
    return id;
  }

  std::vector<PlanNode>& nodes_;
  TargetKind target_kind_;
  int& free_slot_;
};

}  // namespace

IterationSpace space_of(const Shape& input, AxisSet axes, int fast_axis, const Operation& operation,
                        DType type, TargetKind target_kind) {
  IterationSpace space = {input, axes};
  const Index elements = element_count(input);
  const bool is_gpu = target_kind == TargetKind::gpu;
  const Index length = space.row_length();
  const Index rows = elements / length;
  // One thread for each row reads well when neighbouring rows are neighbours in memory, unless
  // there are so few that most of the device would idle.
  const AxisSet inner_axes = (space.reduced & -space.reduced) - 1;
  const Index neighbours = element_count(collapsed(space.shape, ~inner_axes));
  const bool is_across_thin_side = neighbours > 1 && neighbours <= thin_extent && length > 256 &&
                                   contains(inner_axes, fast_axis);
  const bool is_along_memory = contains(space.reduced, fast_axis) || is_across_thin_side;
  const bool is_small = elements <= (1 << 16) && (is_gpu || rows < 64);
  const bool can_share = !is_complex(type) || operation.combine == Combine::sum;
  const Index longest_alone =
      is_gpu ? (is_along_memory ? longest_unshared_row : 64) : std::min<Index>(8 + 2 * rows, 47);
  space.by_subgroups = can_share && length > longest_alone && (is_along_memory || is_small);
  if (operation.kind == Kind::scan) return space;

  if (space.by_subgroups) {
    if (is_gpu && operation.run != 0 && length % operation.run == 0) space.run = operation.run;
    const bool has_enough_rows = rows >= (is_gpu ? 1024 : 64) && length <= (1 << 22);
    if (length > longest_whole_row && !has_enough_rows) {
      space.chunks = ceil_div(length, subgroup_chunk_length(target_kind));
    }
  } else if (length > 64 && (!is_small || !can_share)) {
    const Index wanted_threads = is_gpu ? 1 << 18 : 1 << 16;
    const bool is_worth_it = is_gpu || rows < 256 || elements > (1 << 20);
    const Index for_speed = is_worth_it ? std::min(wanted_threads / rows, length / 32) : 1;
    // No thread adds up so many floats that their total drifts.
    space.chunks = std::max(for_speed, ceil_div(length, 1 << 14));
  }
  return space;
}

void split_reductions(Expression& expression) {
  std::vector<PlanNode> given = std::exchange(expression.nodes, {});
  Splitter splitter(expression.nodes, expression.target.kind, expression.slots);
  std::vector<int> new_ids;
  for (PlanNode& node : given) {
    node.renumber_inputs(new_ids);
    new_ids.push_back(splitter.add(std::move(node)));
  }
}

}  // namespace kiln
