#include "compiler/compile.h"

#include "base/text.h"
#include "compiler/fusion/costs.h"
#include "compiler/schedule/product.h"
#include "compiler/schedule/sequence.h"
#include "compiler/schedule/stencil.h"
#include "compiler/simplify/simplify.h"
#include "compiler/simplify/split_reductions.h"
#include "platform/disk_cache.h"
#include "platform/settings.h"

namespace kiln {

namespace {

// The kernel for one group, and perhaps some of those that run next.
struct Compiled {
  Scheduled scheduled;
  ProgramRef program;
  int groups = 1;
  std::vector<int> outputs;
  std::string tuning_recipe;
};

// In seconds, on a large GPU.
double rough_time_of(Index bytes, double work) {
  return std::max(static_cast<double>(bytes) / 3e12, work / 2e13);
}

// Empty if it is not worth tuning.
std::string tuning_recipe_of(const Scheduled& scheduled, const Group& group,
                             const Expression& expression, const Device& device) {
  constexpr double shortest_tuned = 20e-6;
  const When wanted = settings().tuning;
  const bool is_long =
      device.info().is_gpu && rough_time_of(scheduled.bytes, group.work) >= shortest_tuned;
  if (expression.target.kind != TargetKind::gpu || expression.sizes.are_general() ||
      is_sequence(expression) || (wanted == When::automatic ? !is_long : wanted == When::never))
    return "";
  std::string recipe = text("best of {} schedules on {} {}, {} groups", tunings.size(),
                            device.info().backend, device.info().name, scheduled.groups.value);
  for (const Binding& binding : scheduled.arguments) {
    if (binding.source == Binding::fixed) recipe += text(" {}", binding.word);
  }
  return recipe + text(" {}", std::hash<std::string>()(describe(scheduled.kernel)));
}

std::optional<size_t> tuning_kept_for(const std::string& recipe) {
  const std::optional<std::string> kept = DiskCache(DiskCache::user_folder()).find(recipe);
  return kept && settings().tuning != When::always
             ? std::optional(std::stoul(*kept) % tunings.size())
             : std::nullopt;
}

WorkSize size_of_product(const Expression& expression, const PlanNode& product) {
  const PlanNode& lhs = expression[product.inputs[0]];
  const ProductSize size(lhs.shape, expression[product.inputs[1]].shape,
                         *product.operation.transposes);
  return {0, 2.0 * static_cast<double>(product.elements()) * static_cast<double>(size.depth),
          lhs.type};
}

// The planner goes from the results down, so at first it charges a node for all that lies before.
Fusion fused_twice(Expression& expression, bool stages_neighbours) {
  discount_stored(expression, fuse(expression, stages_neighbours).stored_by);
  return fuse(expression, stages_neighbours);
}

Fusion best_fusion(Expression& expression) {
  if (may_have_stencils(expression)) {
    Expression other = expression;
    const Fusion plain = fused_twice(other, false);
    Fusion staged = fused_twice(expression, true);
    if (settings().specialization == When::always ||
        estimated_time(expression, staged) < estimated_time(other, plain))
      return staged;
    discount_stored(expression, {});
  }
  return fused_twice(expression, false);
}

std::optional<Compiled> compiled_stencil(const Expression& expression, const Fusion& fusion,
                                         int group, Device& device) {
  const std::optional<Stencil> stencil = find_stencil(expression, fusion, group);
  if (!stencil) return std::nullopt;
  Compiled result = {schedule_stencil(expression, fusion, *stencil), nullptr, stencil->groups};
  for (const Stencil::Stage& stage : stencil->stages) {
    for (const Stencil::Array& array : stage.arrays) {
      if (array.is_written) result.outputs.push_back(array.node);
    }
  }
  try {
    result.program = device.program_soon(result.scheduled.kernel);
    return result;
  } catch (const TooManyThreads&) {
    return std::nullopt;
  }
}

Compiled compiled(const Expression& expression, const Fusion& fusion, int group, Device& device,
                  size_t tuning) {
  if (auto stencil = compiled_stencil(expression, fusion, group, device))
    return *std::move(stencil);
  Compiled result;
  result.groups = is_sequence(expression) ? group + 1 : 1;
  for (int part = group + 1 - result.groups; part <= group; ++part)
    std::ranges::copy(fusion.groups[part].outputs, std::back_inserter(result.outputs));
  if (fusion.groups[group].product != ir::none) {
    result.scheduled = schedule_product(expression, fusion, group);
    result.program = device.program_soon(result.scheduled.kernel);
    return result;
  }
  for (int max_threads = device.target().max_threads;;) {
    result.scheduled = is_sequence(expression)
                           ? schedule_sequence(expression, fusion, max_threads)
                           : schedule(expression, fusion, group, max_threads, {});
    result.tuning_recipe =
        tuning_recipe_of(result.scheduled, fusion.groups[group], expression, device);
    if (!result.tuning_recipe.empty()) {
      const std::optional<size_t> kept = tuning_kept_for(result.tuning_recipe);
      if (kept) result.tuning_recipe.clear();
      if (kept.value_or(tuning) != 0)
        result.scheduled =
            schedule(expression, fusion, group, max_threads, tunings[kept.value_or(tuning)]);
    }
    try {
      result.program = device.program_soon(result.scheduled.kernel);
      return result;
    } catch (const TooManyThreads& limit) {
      max_threads = limit.most;
    }
  }
}

}  // namespace

Fusion plan_groups(Expression& expression) {
  simplify(expression);
  split_reductions(expression);
  estimate_costs(expression);
  return best_fusion(expression);
}

std::vector<int> nodes_computed_by(const Expression& expression, const Fusion& fusion, int group) {
  std::vector<bool> is_needed(expression.size());
  std::vector<int> computed;
  for (int id = expression.size() - 1; id >= 0; --id) {
    const int storer = fusion.stored_by[id];
    if (storer != group && (!is_needed[id] || storer != ir::none)) continue;
    if (expression[id].kind() == Kind::leaf) continue;
    computed.push_back(id);
    for (const int input : expression[id].inputs) {
      if (input != ir::none) is_needed[input] = true;
    }
  }
  std::ranges::reverse(computed);
  return computed;
}

Prepared compile(std::vector<PlanNode> nodes, Sizes sizes, bool knows_alignment, Device& device,
                 size_t tuning) {
  const auto captured = static_cast<int>(nodes.size());
  Plan plan{.sizes = std::move(sizes), .costs = std::vector<float>(captured)};
  Expression expression = {device.target(), std::move(nodes), plan.sizes, knows_alignment,
                           captured};
  const Fusion fusion = plan_groups(expression);

  plan.slots = expression.slots;
  for (const PlanNode& node : expression.nodes) {
    if (node.slot < captured) plan.costs[node.slot] = static_cast<float>(node.cost);
  }
  std::vector<ProgramRef> programs;
  std::vector<size_t> last_step(plan.slots);
  std::vector<int> temporaries;
  for (auto left = static_cast<int>(fusion.groups.size()); left > 0;) {
    auto [scheduled, program, groups, outputs, recipe] =
        compiled(expression, fusion, left - 1, device, tuning);
    left -= groups;
    for (const Binding& binding : scheduled.arguments) {
      if (binding.source == Binding::buffer) last_step[binding.word] = plan.steps.size();
    }
    Plan::Step step = {program,
                       scheduled.groups,
                       scheduled.bytes,
                       0,
                       plan.sizes.count(fusion.groups[left].space.shape),
                       std::move(scheduled.arguments),
                       std::move(scheduled.footprint)};
    programs.push_back(std::move(program));
    for (int part = left + groups - 1; part >= left; --part) {
      step.work += fusion.groups[part].work;
      for (const int id : nodes_computed_by(expression, fusion, part))
        step.computed.push_back(expression[id].slot);
    }
    if (const int product = fusion.groups[left].product; product != ir::none)
      step.product = size_of_product(expression, expression[product]);
    if (!recipe.empty()) plan.untuned_time += rough_time_of(step.bytes, step.work);
    step.tuning_recipe = std::move(recipe);
    for (const int output : outputs) {
      const PlanNode& node = expression[output];
      step.assigns |= node.kind() == Kind::store;
      step.outputs.push_back({node.slot, node.type, plan.sizes.count(node.shape),
                              text("{} {}{}", name_of(node), node.type, node.shape),
                              fusion.reasons[output]});
      if (node.demand == Demand::none) temporaries.push_back(node.slot);
    }
    plan.steps.push_back(std::move(step));
  }
  for (const int slot : temporaries) plan.steps[last_step[slot]].expired.push_back(slot);
  return {std::make_shared<const Plan>(std::move(plan)), std::move(programs)};
}

}  // namespace kiln
