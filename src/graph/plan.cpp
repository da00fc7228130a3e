#include "graph/plan.h"

#include "base/text.h"
#include "graph/schedule.h"

namespace kiln {

namespace {

std::pair<Scheduled, ProgramRef> compiled(const Expression& expression, const Fusion& fusion,
                                          int group, Device& device) {
  for (int max_lanes = device.info().max_lanes;;) {
    Scheduled scheduled = schedule(expression, fusion, group, max_lanes);
    try {
      ProgramRef program = device.program(scheduled.kernel);
      return {std::move(scheduled), std::move(program)};
    } catch (const TooManyLanes& limit) {
      max_lanes = limit.most;
    }
  }
}

}  // namespace

Prepared make_plan(const std::vector<Term>& terms, Device& device) {
  const Expression expression(terms, device.info());
  const Fusion fusion = fuse(expression);
  Plan plan{.slots = expression.size()};
  plan.costs.resize(plan.slots);
  for (int term = 0; term < expression.size(); ++term)
    plan.costs[expression[term].slot] = static_cast<float>(expression[term].cost);
  std::vector<ProgramRef> programs;
  std::vector<size_t> last_step(plan.slots);
  for (int group = static_cast<int>(fusion.groups.size()) - 1; group >= 0; --group) {
    auto [scheduled, program] = compiled(expression, fusion, group, device);
    for (const Binding& binding : scheduled.arguments) {
      if (binding.source == Binding::buffer) last_step[binding.word] = plan.steps.size();
    }
    Plan::Step step = {program, scheduled.groups, scheduled.bytes, fusion.groups[group].work,
                       std::move(scheduled.arguments)};
    programs.push_back(std::move(program));
    for (const int output : fusion.groups[group].outputs) {
      const Item& item = expression[output];
      step.assigns |= item.kind() == Kind::store;
      step.outputs.push_back({item.slot, item.type, item.elements(),
                              text("{} {}{}", name_of(item), item.type, item.shape),
                              fusion.reasons[output]});
    }
    plan.steps.push_back(std::move(step));
  }
  for (const Group& group : fusion.groups) {
    for (const int output : group.outputs) {
      const Item& item = expression[output];
      if (item.demand == Demand::none)
        plan.steps[last_step[item.slot]].expired.push_back(item.slot);
    }
  }
  return {std::make_shared<const Plan>(std::move(plan)), std::move(programs)};
}

}  // namespace kiln
