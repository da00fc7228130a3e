#include "exec/capture.h"

#include "compiler/fusion/store_policy.h"

namespace kiln {
namespace {

// A kernel then has fewer than 128 buffers, which every device allows.
constexpr int most_nodes = max_expression_nodes - 1;

// A kernel for fewer elements takes as long.
constexpr float least_elements_charged = 1 << 14;

bool is_dense_or_lazy(const Node& node) {
  return !node.is_leaf() || is_dense(node.shape, node.operation.strides);
}

bool is_huge(const Node& node) {
  return node.storage &&
         static_cast<Index>(node.storage->buffer.bytes()) / size_of(real_type(node.type)) >
             small_storage;
}

}  // namespace

Capture::Capture(std::span<const Array> arrays) {
  Walk walk;
  take(arrays, walk);
  if (walk.size() == 0) return;
  for (int position = 0; position < walk.size(); ++position) {
    const InputList<NodeRef>& inputs = walk[position].inputs;
    uses_[position].inputs.make_room(inputs.size());
    for (int slot = 0; slot < inputs.size() && inputs[slot]; ++slot) {
      const int input = inputs[slot]->walk_position;
      uses_[position].inputs[slot] = input;
      ++uses_[input].edges;
    }
  }
  find_shares(walk);
  find_reused(walk);
  find_survivors(walk);
  nodes_ = walk.finish();
  key_.reserve(10 * nodes_.size());
  values.reserve(2 * nodes_.size());
  buffers.reserve(nodes_.size());
  key_.push_back(std::bit_cast<int64_t>(&device()));
  for (size_t position = 0; position < nodes_.size(); ++position) {
    record(*nodes_[position], uses_[position]);
  }
}

void Capture::take(std::span<const Array> arrays, Walk& walk) {
  const auto add = [&](const NodeRef& root) {
    const int before = walk.size();
    if (before > 0 && &root->device != &walk[0].device) return false;
    walk.add(root);
    if (before > 0 && walk.size() > most_nodes) {
      walk.truncate(before);
      return false;
    }
    uses_.resize(walk.size());
    uses_[root->walk_position].demand = Demand::required;
    return true;
  };
  for (const Array& array : arrays) {
    const NodeRef& node = array.node();
    const bool shares = node->operation.kind == Kind::reshape && is_dense_or_lazy(*node->inputs[0]);
    const NodeRef& root = shares ? node->inputs[0] : node;
    if (!root->is_leaf() && !add(root)) return;
    if (shares) reshapes_.push_back(node);
    if (const NodeRef twin = root->twin.lock(); twin && !twin->is_leaf()) add(twin);
    ++arrays_taken_;
  }
}

bool Capture::is_seen_outside(const Walk& walk, int position) const {
  return walk.references(position) > uses_[position].edges;
}

// Only a view or a gather with fewer elements than its input needs less than all of it.
void Capture::find_shares(const Walk& walk) {
  for (int position = walk.size() - 1; position >= 0; --position) {
    NodeUse& use = uses_[position];
    if (use.demand == Demand::required) use.share = 1;
    const Kind kind = walk[position].operation.kind;
    for (const int input : use.inputs) {
      if (input == ir::none) continue;
      float share = 1;
      if (use.share < 1 || kind == Kind::view || kind == Kind::gather) {
        const auto own = static_cast<float>(element_count(walk[position].shape));
        const auto other = static_cast<float>(element_count(walk[input].shape));
        const bool reads_rows = kind == Kind::reduce || kind == Kind::scan;
        share = std::max(use.share * (reads_rows ? other : own), least_elements_charged) / other;
      }
      uses_[input].share = std::min(std::max(uses_[input].share, share), 1.0F);
    }
  }
}

// Work that is being repeated is ended by storing the nearest array above it that lives on.
void Capture::find_reused(const Walk& walk) {
  const int count = walk.size();
  bool any = false;
  for (int position = 0; position < count; ++position)
    any |= store_policy::is_overworked(walk[position]);
  if (!any) return;

  const std::vector<bool> expansions = walk.expansions();
  // An array of which only a slice is needed stays lazy, and keeps its inputs alive.
  std::vector<bool> feeds_a_part(count);
  for (int position = 0; position < count; ++position) {
    if (uses_[position].share == 1 || store_policy::is_overworked(walk[position])) continue;
    for (const int input : uses_[position].inputs) {
      if (input != ir::none) feeds_a_part[input] = true;
    }
  }
  std::vector<bool> repeats(count);
  std::vector<bool> ends_it(count);
  for (int position = 0; position < count; ++position) {
    repeats[position] = store_policy::is_overworked(walk[position]);
    for (const int input : uses_[position].inputs) {
      if (input != ir::none && repeats[input] && !ends_it[input]) repeats[position] = true;
    }
    const bool is_worth_it =
        uses_[position].share == 1 || store_policy::is_overworked(walk[position]);
    ends_it[position] =
        repeats[position] && is_worth_it &&
        (!expansions[position] || store_policy::deserves_expanding(walk[position])) &&
        (is_seen_outside(walk, position) || feeds_a_part[position]);
  }
  // Of a chain of named steps, only the last needs storing.
  std::vector<bool> exposed(count);
  for (int position = count - 1; position >= 0; --position) {
    NodeUse& use = uses_[position];
    if (use.demand == Demand::none && !exposed[position]) continue;
    if (use.demand == Demand::none && ends_it[position]) use.demand = Demand::reused;
    if (use.demand != Demand::none && walk[position].evaluations > 0) continue;
    for (const int input : use.inputs) {
      if (input != ir::none) exposed[input] = true;
    }
  }
}

void Capture::find_survivors(const Walk& walk) {
  for (int position = walk.size() - 1; position >= 0; --position) {
    NodeUse& use = uses_[position];
    if (use.demand == Demand::none && is_seen_outside(walk, position)) use.demand = Demand::later;
    if (use.demand != Demand::later) continue;
    for (const int input : use.inputs) {
      if (input != ir::none && uses_[input].demand == Demand::none)
        uses_[input].demand = Demand::later;
    }
  }
}

void Capture::record_offset(Index offset, bool may_be_aligned) {
  const Index unit = may_be_aligned ? offset_unit(offset) : 1;
  key_.push_back(unit);
  values.push_back(offset / unit);
}

void Capture::record(const Node& node, NodeUse& use) {
  const Operation& operation = node.operation;
  // Nothing is gained by keeping these, so being held need not change the plan.
  if (use.demand == Demand::later && (node.is_leaf() || operation.kind == Kind::constant)) {
    use.demand = Demand::none;
  }
  const auto packed = [](int bits, auto... fields) {
    int64_t word = 0;
    ((word = word << bits | static_cast<int64_t>(fields)), ...);
    return word;
  };
  key_.push_back(packed(8, operation.kind, operation.combine, node.type, use.demand, is_huge(node),
                        node.shape.size()));
  key_.push_back(
      packed(16, use.inputs.size(), use.inputs[0] + 1, use.inputs[1] + 1, use.inputs[2] + 1));
  key_.insert(key_.end(), use.inputs.begin() + usual_inputs, use.inputs.end());
  key_.insert(key_.end(), node.shape.begin(), node.shape.end());
  buffers.push_back(node.storage);
  use.first_value = static_cast<int>(values.size());
  switch (operation.kind) {
    case Kind::leaf:
    case Kind::store:
      key_.insert(key_.end(), operation.strides.begin(), operation.strides.end());
      record_offset(operation.offset, node.storage->allows_wide_access);
      break;
    case Kind::generator:
      key_.push_back(std::bit_cast<int64_t>(operation.generator));
      [[fallthrough]];
    case Kind::constant:
      values.insert(values.end(), operation.values.begin(), operation.values.end());
      break;
    case Kind::map: key_.push_back(static_cast<int64_t>(operation.formula->identity())); break;
    case Kind::view:
      for (const AxisMap& axis : operation.view) {
        const auto& [first, second] = axis.steps;
        key_.insert(key_.end(),
                    {packed(8, axis.border, first.axis, second.axis), first.factor, second.factor});
        record_offset(axis.offset);
        if (!axis.is_movable()) key_.push_back(axis.offset);
      }
      break;
    default: key_.push_back(packed(32, operation.fast_axis, operation.axes));
  }
}

std::vector<PlanNode> Capture::plan_nodes() const {
  std::vector<PlanNode> nodes;
  nodes.reserve(nodes_.size());
  for (size_t position = 0; position < nodes_.size(); ++position) {
    const Node& node = *nodes_[position];
    const NodeUse& use = uses_[position];
    nodes.push_back({.operation = node.operation,
                     .type = node.type,
                     .shape = node.shape,
                     .inputs = use.inputs,
                     .slot = static_cast<int>(position),
                     .first_value = use.first_value,
                     .demand = use.demand,
                     .has_huge_storage = is_huge(node)});
    // A plan knows only whether an offset is aligned.
    if (node.storage && !node.storage->allows_wide_access) nodes.back().operation.offset = 1;
  }
  return nodes;
}

void Capture::install(std::span<const float> costs) {
  for (size_t position = 0; position < nodes_.size(); ++position) {
    Node& node = *nodes_[position];
    // Another thread may have been quicker.
    if (node.is_leaf() || node.operation.kind == Kind::store) continue;
    if (buffers[position]) {
      become_leaf(node, std::move(buffers[position]), 0, dense_strides(node.shape));
    } else {
      node.evaluations += uses_[position].share;
      node.cost = costs[position];
      node.owes_work.store(false, std::memory_order_relaxed);
    }
  }
  for (const NodeRef& node : reshapes_) {
    if (node->is_leaf()) continue;
    const Node& source = *node->inputs[0];
    become_leaf(*node, source.storage, source.operation.offset, dense_strides(node->shape));
  }
}

}  // namespace kiln
