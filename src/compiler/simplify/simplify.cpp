#include "compiler/simplify/simplify.h"

#include <map>

#include "graph/formula.h"
#include "graph/window.h"

namespace kiln {
namespace {

using ir::none;

// `shape` stretches to `from`. The result stretches in the same way to `to`, whose long axes are
// those of `from`.
Shape with_axes_moved(const Shape& shape, const Shape& from, const Shape& to) {
  Shape moved = to;
  int source = 0;
  for (Index& extent : moved) {
    if (extent == 1) continue;
    while (from[source] == 1) ++source;
    extent = extent_of(shape, source++);
  }
  return moved;
}

bool stretch_alike(const Shape& a, const Shape& b) {
  for (int axis = 0; axis < std::max(a.size(), b.size()); ++axis) {
    if (extent_of(a, axis) != extent_of(b, axis)) return false;
  }
  return true;
}

class Simplifier {
 public:
  explicit Simplifier(Expression& expression)
      : nodes_(expression.nodes), free_slot_(expression.slots) {}

  // Gives the node that stands for it.
  int add(PlanNode node) {
    if (node.kind() == Kind::reshape && node.demand < Demand::reused)
      return reshaped(node.inputs[0], node.shape);
    if (node.kind() == Kind::reduce) return add_reduction(std::move(node));
    if (node.kind() != Kind::map && node.kind() != Kind::store) return shared(std::move(node));
    const Shape shape = node.shape;
    if (const int source = reduced_source(node); source != none)
      move_to(Shape(nodes_[source].shape), node);
    for (int& input : node.inputs) {
      if (input != none && stretch_alike(nodes_[input].shape, nodes_[unshaped(input)].shape))
        input = unshaped(input);
    }
    const bool is_store = node.kind() == Kind::store;
    const int id = shared(std::move(node));
    return is_store ? id : reshaped(id, shape);
  }

 private:
  // Maps that follow an earlier reduction have moved to its shape, so this one goes with them.
  int add_reduction(PlanNode node) {
    const Shape from = nodes_[node.inputs[0]].shape;
    const int source = unshaped(node.inputs[0]);
    const Shape to = nodes_[source].shape;
    if (!follows_[source] || from == to || !have_same_long_axes(from, to) ||
        extent_of(from, node.operation.fast_axis) == 1)
      return shared(std::move(node));
    for (int& input : node.inputs) {
      if (input != none) input = reshaped(input, with_axes_moved(nodes_[input].shape, from, to));
    }
    const Shape shape = std::exchange(node.shape, with_axes_moved(node.shape, from, to));
    Operation& operation = node.operation;
    operation.axes = 0;
    for (int axis = 0; axis < to.size(); ++axis)
      operation.axes |= to[axis] != node.shape[axis] ? axis_bit(axis) : 0;
    const Shape without_fast = with_axes_moved(with_extent(from, operation.fast_axis, 1), from, to);
    operation.fast_axis =
        static_cast<uint8_t>(std::ranges::mismatch(to, without_fast).in1 - to.begin());
    return reshaped(shared(std::move(node)), shape);
  }

  int unshaped(int id) const {
    const PlanNode& node = nodes_[id];
    return node.kind() == Kind::reshape && node.demand < Demand::reused ? node.inputs[0] : id;
  }

  // An input as large as the node that is a function of a reduction's results, one for one.
  int reduced_source(const PlanNode& node) const {
    for (const int input : node.inputs) {
      if (input == none || !stretch_alike(nodes_[input].shape, node.shape)) continue;
      const int source = unshaped(input);
      if (follows_[source] && have_same_long_axes(nodes_[source].shape, node.shape)) return source;
    }
    return none;
  }

  void move_to(const Shape& shape, PlanNode& node) {
    if (shape == node.shape) return;
    for (int& input : node.inputs) {
      if (input != none)
        input = reshaped(input, with_axes_moved(nodes_[input].shape, node.shape, shape));
    }
    if (node.kind() == Kind::store)
      node.operation.strides = restrided(node.shape, node.operation.strides, shape).value();
    node.shape = shape;
  }

  int reshaped(int id, const Shape& shape) {
    id = unshaped(id);
    if (nodes_[id].shape == shape) return id;
    PlanNode node = {.operation = {.kind = Kind::reshape},
                     .type = nodes_[id].type,
                     .shape = shape,
                     .slot = free_slot_++};
    node.inputs[0] = id;
    return shared(std::move(node));
  }

  // Offsets and constants are a launch's own, so a node with any is like no other.
  int shared(PlanNode node) {
    const Operation& operation = node.operation;
    const Kind kind = operation.kind;
    const auto id = static_cast<int>(nodes_.size());
    if (kind == Kind::map || (kind >= Kind::reshape && kind <= Kind::scan)) {
      std::vector<int64_t> key = {
          static_cast<int64_t>(kind),
          static_cast<int64_t>(operation.combine),
          static_cast<int64_t>(node.type),
          operation.fast_axis,
          operation.axes,
          operation.run,
          kind == Kind::map ? static_cast<int64_t>(operation.formula->identity()) : 0,
          node.inputs.size()};
      key.insert(key.end(), node.inputs.begin(), node.inputs.end());
      key.insert(key.end(), node.shape.begin(), node.shape.end());
      const auto [known, is_new] = known_.try_emplace(std::move(key), id);
      if (!is_new && node.demand < Demand::reused) return known->second;
    }
    follows_.push_back(kind == Kind::reduce ||
                       (kind == Kind::map && std::ranges::any_of(node.inputs, [&](int input) {
                          return input != none && follows_[input] &&
                                 nodes_[input].shape == node.shape;
                        })));
    nodes_.push_back(std::move(node));
    return id;
  }

  std::vector<PlanNode>& nodes_;
  int& free_slot_;
  std::vector<bool> follows_;
  std::map<std::vector<int64_t>, int> known_;
};

void remove_unused(std::vector<PlanNode>& nodes) {
  std::vector<bool> is_used(nodes.size());
  for (size_t id = nodes.size(); id-- > 0;) {
    is_used[id] = is_used[id] || nodes[id].demand >= Demand::reused;
    for (const int input : nodes[id].inputs) {
      if (input != none && is_used[id]) is_used[input] = true;
    }
  }
  std::vector<int> new_ids;
  for (PlanNode& node : std::exchange(nodes, {})) {
    new_ids.push_back(static_cast<int>(nodes.size()));
    if (!is_used[new_ids.size() - 1]) continue;
    node.renumber_inputs(new_ids);
    nodes.push_back(std::move(node));
  }
}

}  // namespace

void simplify(Expression& expression) {
  std::vector<PlanNode> given = std::exchange(expression.nodes, {});
  Simplifier simplifier(expression);
  std::vector<int> new_ids;
  for (PlanNode& node : given) {
    node.renumber_inputs(new_ids);
    new_ids.push_back(simplifier.add(std::move(node)));
  }
  remove_unused(expression.nodes);
}

}  // namespace kiln
