#include "exec/stencil_steps.h"

#include "compiler/fusion/stencils.h"

namespace kiln {
namespace {

constexpr int most_stencil_rank = 4;
// By the number of axes along which it reaches.
constexpr std::array<double, most_tiled_axes> widest_halos = {32, 14, 4};

}  // namespace

std::optional<StencilStep> as_stencil_step(std::span<const Array> arrays) {
  Walk walk;
  for (const Array& x : arrays) {
    if (&x.device() != &arrays.front().device() || x.node()->is_exposed || x.node()->is_leaf() ||
        x.rank() > most_stencil_rank || !is_worth_tiling(x.elements()))
      return std::nullopt;
    walk.add(x.node());
  }
  using Halo = std::array<Reach, most_stencil_rank>;
  std::vector<Halo> halos(walk.size());
  Halo widest;
  bool continues_loop = false;
  for (int position = 0; position < walk.size(); ++position) {
    const Node& node = walk[position];
    const Kind kind = node.operation.kind;
    if (kind == Kind::leaf) continues_loop |= node.storage->is_stencil_step;
    if (kind == Kind::leaf || kind == Kind::constant) continue;
    const bool shifts = kind == Kind::view && node.shape.size() <= most_stencil_rank &&
                        is_shift(node.operation, node.shape, node.inputs[0]->shape);
    const bool only_places_data = moves_elements(kind) && node.inputs[0]->weight <= 3;
    if (kind != Kind::map && !shifts && !only_places_data) return std::nullopt;
    for (int axis = 0; axis < std::min(node.shape.size(), most_stencil_rank); ++axis) {
      Reach& own = halos[position][axis];
      own = halos[node.inputs[0]->walk_position][axis];
      for (const NodeRef& input : node.inputs) {
        if (input) own = own | halos[input->walk_position][axis];
      }
      if (shifts)
        own = own +
              reach_of(node.operation.view[axis], node.shape[axis], node.inputs[0]->shape[axis]);
      if (own.width() > widest[axis].width()) widest[axis] = own;
    }
  }
  const auto axes = std::ranges::count_if(widest, &Reach::width);
  if (axes == 0 || axes > most_tiled_axes) return std::nullopt;
  const Index width = std::ranges::max(widest, {}, &Reach::width).width();
  return StencilStep{continues_loop, static_cast<double>(width) / widest_halos[axes - 1]};
}

std::vector<Array> steps_seen_outside(std::span<const Array> steps) {
  Walk walk;
  for (const Array& step : steps) walk.add(step.node());
  std::vector<long> references(walk.size());  // From the steps and their expressions.
  std::vector<bool> is_step(walk.size());
  std::vector<bool> is_seen(walk.size());
  for (const Array& step : steps) {
    ++references[step.node()->walk_position];
    is_step[step.node()->walk_position] = true;
  }
  std::vector<Array> seen;
  for (int position = walk.size() - 1; position >= 0; --position) {
    const bool is_own_seen = is_seen[position] || walk.references(position) > references[position];
    // A step that nothing reads was asked for all the same.
    if (is_step[position] && (is_own_seen || references[position] == 1))
      seen.emplace_back(walk.reference(position));
    for (const NodeRef& input : walk[position].inputs) {
      if (!input) break;
      ++references[input->walk_position];
      if (is_own_seen && !is_step[position]) is_seen[input->walk_position] = true;
    }
  }
  return seen;
}

}  // namespace kiln
