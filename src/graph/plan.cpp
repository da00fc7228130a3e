#include "graph/plan.h"

#include "base/text.h"
#include "graph/schedule.h"

namespace kiln {

Plan make_plan(const std::vector<Term>& terms, Device& device) {
  const Expression expression(terms, device.info().style);
  const Fusion fusion = fuse(expression);
  Plan plan{.slots = expression.size()};
  std::vector<size_t> last_step(plan.slots);
  for (int group = static_cast<int>(fusion.groups.size()) - 1; group >= 0; --group) {
    Scheduled scheduled = schedule(expression, fusion, group);
    for (const Binding& binding : scheduled.arguments) {
      if (binding.source == Binding::buffer) last_step[binding.word] = plan.steps.size();
    }
    Plan::Step step = {&device.program(scheduled.kernel), scheduled.groups, scheduled.bytes,
                       std::move(scheduled.arguments)};
    for (const int output : fusion.groups[group].outputs) {
      const Item& item = expression[output];
      step.outputs.push_back({item.slot, item.elements() * size_of(item.type),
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
  return plan;
}

}  // namespace kiln
