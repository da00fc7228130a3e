#include "exec/segment.h"

#include <unordered_map>

#include "base/own_of_thread.h"
#include "exec/tape.h"

namespace kiln {
namespace {

struct RecipePlace {
  WeakNodeRef node;  // Another may have got its address.
  const Segment* segment;
  int position;
};

std::unordered_map<const Node*, RecipePlace>& recipe_places() {
  static auto* const all = new std::unordered_map<const Node*, RecipePlace>;
  return *all;
}

std::shared_ptr<Segment>& own_segment() { return own_of_thread<std::shared_ptr<Segment>>(); }

// These three need the lock.
int recipe_of(const Array& x) {
  const auto found = recipe_places().find(x.node().get());
  const bool has_one = found != recipe_places().end() &&
                       found->second.segment == own_segment().get() &&
                       found->second.node.lock() == x.node();
  return has_one ? found->second.position : -1;
}

std::vector<int> recipes_for(std::span<const Array* const> inputs) {
  auto& recipes = own_segment()->recipes;
  std::vector<int> positions;
  for (const Array* input : inputs) {
    positions.push_back(input != nullptr ? recipe_of(*input) : -1);
    if (input == nullptr || positions.back() >= 0) continue;
    positions.back() = static_cast<int>(recipes.size());
    recipes.push_back({.given = std::make_unique<Held>(*input)});
  }
  return positions;
}

void add_recipe(const Array& result, Segment::Recipe recipe) {
  Segment& segment = *own_segment();
  segment.recipes.push_back(std::move(recipe));
  recipe_places()[result.node().get()] = {result.node(), &segment,
                                          static_cast<int>(segment.recipes.size() - 1)};
}

// For each recipe, the last one that needs it: itself if only the tape does, and -1 if nothing
// does.
std::vector<int> last_uses(const std::deque<Segment::Recipe>& recipes) {
  std::vector<int> last(recipes.size(), -1);
  for (int position = static_cast<int>(recipes.size()) - 1; position >= 0; --position) {
    if (recipes[position].is_wanted) last[position] = std::max(last[position], position);
    if (last[position] < 0) continue;
    for (const int input : recipes[position].inputs) {
      if (input >= 0) last[input] = std::max(last[input], position);
    }
  }
  return last;
}

}  // namespace

std::vector<std::unique_ptr<Held>> Segment::recompute() const {
  const NoGradScope no_grad;
  std::unique_lock lock(marks().mutex);
  const std::vector<int> last = last_uses(recipes);
  std::vector<std::unique_ptr<Held>> values(last.size());
  for (int position = 0; position < std::ssize(last); ++position) {
    if (last[position] < 0) continue;
    const Recipe& recipe = recipes[position];
    if (recipe.given) values[position] = std::make_unique<Held>(recipe.given->array());
    std::vector<const Array*> inputs;
    for (const int input : recipe.inputs)
      inputs.push_back(input >= 0 ? &values[input]->array() : nullptr);
    lock.unlock();
    if (recipe.routine) {
      const std::vector<Array> results =
          detail::make_call(recipe.results, inputs, recipe.routine, recipe.operation.transposes);
      for (int slot = 0; slot < std::ssize(results); ++slot) {
        if (last[position + slot] >= 0)
          values[position + slot] = std::make_unique<Held>(results[slot]);
      }
    } else if (!recipe.results.empty()) {
      const auto& [type, shape, name] = recipe.results.front();
      values[position] = std::make_unique<Held>(
          node_like(*recipe.device, type, shape, Operation(recipe.operation), inputs));
    }
    lock.lock();
    for (const int input : recipe.inputs) {
      if (input >= 0 && last[input] == position && !recipes[input].is_wanted) values[input].reset();
    }
  }
  return values;
}

SegmentScope::SegmentScope() : is_outermost_(!own_segment()) {
  if (!is_outermost_) return;
  own_segment() = std::make_shared<Segment>();
  ++detail::open_segments;
}

SegmentScope::~SegmentScope() {
  if (!is_outermost_) return;
  --detail::open_segments;
  const std::shared_ptr<Segment> segment = std::move(own_segment());
  const std::lock_guard lock(marks().mutex);
  std::erase_if(recipe_places(),
                [&](const auto& each) { return each.second.segment == segment.get(); });
  auto& recipes = segment->recipes;
  for (auto recipe = recipes.rbegin(); recipe != recipes.rend(); ++recipe) {
    if (!recipe->is_wanted && !recipe->is_needed) {
      recipe->given.reset();
      continue;
    }
    for (const int input : recipe->inputs) {
      if (input >= 0) recipes[input].is_needed = true;
    }
  }
}

const std::shared_ptr<Segment>& detail::segment_of_thread() { return own_segment(); }

bool detail::has_recipe(const Array& x) {
  const std::lock_guard lock(marks().mutex);
  return recipe_of(x) >= 0;
}

void detail::forget_recipe(const Array& x) {
  const std::lock_guard lock(marks().mutex);
  recipe_places().erase(x.node().get());
}

void forget_all_recipes() { recipe_places().clear(); }

void note_node(const Array& result, std::span<const Array* const> inputs) {
  const Node& node = *result.node();
  if (node.operation.kind == Kind::call || node.is_exposed) return;
  const std::lock_guard lock(marks().mutex);
  // Holding all of an array for the sake of a part would make each later write copy it.
  if (moves_elements(node.operation.kind) && recipe_of(*inputs[0]) < 0) return;
  add_recipe(result,
             {&node.device, {{node.type, node.shape}}, node.operation, {}, recipes_for(inputs)});
}

void note_call(std::span<const Array> results, std::span<const Array* const> operands,
               const detail::Routine& routine) {
  if (results.front().node()->is_exposed) return;
  std::vector<CallResult> kinds;
  for (const Array& result : results) kinds.push_back({result.type(), result.shape()});
  const std::lock_guard lock(marks().mutex);
  add_recipe(results.front(), {nullptr,
                               std::move(kinds),
                               {.transposes = results.front().node()->operation.transposes},
                               routine,
                               recipes_for(operands)});
  // Naming the first as an input makes it run, and it fills in the rest.
  const int first = recipe_of(results.front());
  for (const Array& result : results.subspan(1)) add_recipe(result, {.inputs = {first}});
}

int want_recipe(const Array& x) {
  const std::lock_guard lock(marks().mutex);
  const int position = recipe_of(x);
  if (position >= 0) own_segment()->recipes[position].is_wanted = true;
  return position;
}

}  // namespace kiln
