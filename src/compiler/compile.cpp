#include "compiler/compile.h"

#include "base/text.h"
#include "compiler/fusion/costs.h"
#include "compiler/schedule/sequence.h"
#include "compiler/simplify/simplify.h"
#include "compiler/simplify/split_reductions.h"

namespace kiln {

namespace {

std::pair<Scheduled, ProgramRef> compiled(const Expression& expression, const Fusion& fusion,
                                          int group, Device& device) {
  for (int max_threads = device.target().max_threads;;) {
    Scheduled scheduled = is_sequence(expression)
                              ? schedule_sequence(expression, fusion, max_threads)
                              : schedule(expression, fusion, group, max_threads);
    try {
      ProgramRef program = device.program_soon(scheduled.kernel);
      return {std::move(scheduled), std::move(program)};
    } catch (const TooManyThreads& limit) {
      max_threads = limit.most;
    }
  }
}

}  // namespace

Prepared compile(std::vector<PlanNode> nodes, Sizes sizes, bool knows_alignment, Device& device) {
  const auto captured = static_cast<int>(nodes.size());
  Plan plan{.sizes = std::move(sizes), .costs = std::vector<float>(captured)};
  Expression expression = {device.target(), std::move(nodes), plan.sizes, knows_alignment,
                           captured};
  simplify(expression);
  split_reductions(expression);
  estimate_costs(expression);
  // The planner goes from the results down, so at first it charges a node for all that lies before.
  discount_stored(expression, fuse(expression).stored_by);
  const Fusion fusion = fuse(expression);

  plan.slots = expression.slots;
  for (const PlanNode& node : expression.nodes) {
    if (node.slot < captured) plan.costs[node.slot] = static_cast<float>(node.cost);
  }
  std::vector<ProgramRef> programs;
  std::vector<size_t> last_step(plan.slots);
  const auto groups = static_cast<int>(fusion.groups.size());
  const int groups_per_step = is_sequence(expression) ? groups : 1;
  for (int group = groups - groups_per_step; group >= 0; --group) {
    auto [scheduled, program] = compiled(expression, fusion, group, device);
    for (const Binding& binding : scheduled.arguments) {
      if (binding.source == Binding::buffer) last_step[binding.word] = plan.steps.size();
    }
    Plan::Step step = {program,
                       scheduled.groups,
                       scheduled.bytes,
                       fusion.groups[group].work,
                       plan.sizes.count(fusion.groups[group].space.shape),
                       std::move(scheduled.arguments)};
    programs.push_back(std::move(program));
    for (const Group& part : std::span(fusion.groups).subspan(group, groups_per_step)) {
      for (const int output : part.outputs) {
        const PlanNode& node = expression[output];
        step.assigns |= node.kind() == Kind::store;
        step.outputs.push_back({node.slot, node.type, plan.sizes.count(node.shape),
                                text("{} {}{}", name_of(node), node.type, node.shape),
                                fusion.reasons[output]});
      }
    }
    plan.steps.push_back(std::move(step));
  }
  for (const Group& group : fusion.groups) {
    for (const int output : group.outputs) {
      const PlanNode& node = expression[output];
      if (node.demand == Demand::none)
        plan.steps[last_step[node.slot]].expired.push_back(node.slot);
    }
  }
  return {std::make_shared<const Plan>(std::move(plan)), std::move(programs)};
}

}  // namespace kiln
