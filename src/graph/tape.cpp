#include "graph/tape.h"

#include "graph/bounds.h"

namespace kiln {
namespace {

// A kernel then has fewer than 128 buffers, which every device allows.
constexpr int max_terms = max_expression_nodes - 1;

// A kernel for fewer elements takes as long.
constexpr float least_elements_charged = 1 << 14;

bool is_dense_or_lazy(const Node& node) {
  return !node.is_leaf() || is_dense(node.shape, node.operation.strides);
}

// Whether it has been computed so often that storing it would have been cheaper.
bool is_overworked(const Node& node) {
  const Kind kind = node.operation.kind;
  if (kind == Kind::reduce || kind == Kind::generator) return node.evaluations >= 1;
  const bool is_free = kind == Kind::leaf || kind == Kind::constant || kind == Kind::reshape ||
                       node.operation.formula == &identity_formula;
  return !is_free && node.evaluations >= 2;
}

// A broadcast of cheap work is quicker to compute again than to load.
bool deserves_expanding(const Node& node) {
  return node.evaluations >= 2 && node.cost > store_cost && has_room_for(node);
}

bool is_huge(const Node& node) {
  return node.storage &&
         static_cast<Index>(node.storage->buffer.bytes()) / size_of(real_type(node.type)) >
             small_storage;
}

}  // namespace

Tape::Tape(std::span<const Array> arrays) {
  Walk walk;
  take(arrays, walk);
  if (walk.size() == 0) return;
  for (int position = 0; position < walk.size(); ++position) {
    const InputList<NodeRef>& inputs = walk[position].inputs;
    entries_[position].inputs.make_room(inputs.size());
    for (int slot = 0; slot < inputs.size() && inputs[slot]; ++slot) {
      const int input = inputs[slot]->walk_position;
      entries_[position].inputs[slot] = input;
      ++entries_[input].edges;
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
    record(*nodes_[position], entries_[position]);
  }
}

void Tape::take(std::span<const Array> arrays, Walk& walk) {
  const auto add = [&](const NodeRef& root) {
    const int before = walk.size();
    if (before > 0 && &root->device != &walk[0].device) return false;
    walk.add(root);
    if (before > 0 && walk.size() > max_terms) {
      walk.truncate(before);
      return false;
    }
    entries_.resize(walk.size());
    entries_[root->walk_position].demand = Demand::required;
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

bool Tape::is_seen_outside(const Walk& walk, int position) const {
  return walk.references(position) > entries_[position].edges;
}

// Only a view or a gather with fewer elements than its input needs less than all of it.
void Tape::find_shares(const Walk& walk) {
  for (int position = walk.size() - 1; position >= 0; --position) {
    Entry& entry = entries_[position];
    if (entry.demand == Demand::required) entry.share = 1;
    const Kind kind = walk[position].operation.kind;
    for (const int input : entry.inputs) {
      if (input == ir::none) continue;
      float share = 1;
      if (entry.share < 1 || kind == Kind::view || kind == Kind::gather) {
        const auto own = static_cast<float>(element_count(walk[position].shape));
        const auto other = static_cast<float>(element_count(walk[input].shape));
        const bool reads_rows = kind == Kind::reduce || kind == Kind::scan;
        share = std::max(entry.share * (reads_rows ? other : own), least_elements_charged) / other;
      }
      entries_[input].share = std::min(std::max(entries_[input].share, share), 1.0F);
    }
  }
}

// Work that is being repeated is ended by storing the nearest array above it that lives on.
void Tape::find_reused(const Walk& walk) {
  const int count = walk.size();
  bool any = false;
  for (int position = 0; position < count; ++position) any |= is_overworked(walk[position]);
  if (!any) return;

  const std::vector<bool> expansions = walk.expansions();
  // An array of which only a slice is needed stays lazy, and keeps its inputs alive.
  std::vector<bool> feeds_a_part(count);
  for (int position = 0; position < count; ++position) {
    if (entries_[position].share == 1 || is_overworked(walk[position])) continue;
    for (const int input : entries_[position].inputs) {
      if (input != ir::none) feeds_a_part[input] = true;
    }
  }
  std::vector<bool> repeats(count);
  std::vector<bool> ends_it(count);
  for (int position = 0; position < count; ++position) {
    repeats[position] = is_overworked(walk[position]);
    for (const int input : entries_[position].inputs) {
      if (input != ir::none && repeats[input] && !ends_it[input]) repeats[position] = true;
    }
    const bool is_worth_it = entries_[position].share == 1 || is_overworked(walk[position]);
    ends_it[position] = repeats[position] && is_worth_it &&
                        (!expansions[position] || deserves_expanding(walk[position])) &&
                        (is_seen_outside(walk, position) || feeds_a_part[position]);
  }
  // Of a chain of named steps, only the last needs storing.
  std::vector<bool> exposed(count);
  for (int position = count - 1; position >= 0; --position) {
    Entry& entry = entries_[position];
    if (entry.demand == Demand::none && !exposed[position]) continue;
    if (entry.demand == Demand::none && ends_it[position]) entry.demand = Demand::reused;
    if (entry.demand != Demand::none && walk[position].evaluations > 0) continue;
    for (const int input : entry.inputs) {
      if (input != ir::none) exposed[input] = true;
    }
  }
}

void Tape::find_survivors(const Walk& walk) {
  for (int position = walk.size() - 1; position >= 0; --position) {
    Entry& entry = entries_[position];
    if (entry.demand == Demand::none && is_seen_outside(walk, position))
      entry.demand = Demand::later;
    if (entry.demand != Demand::later) continue;
    for (const int input : entry.inputs) {
      if (input != ir::none && entries_[input].demand == Demand::none)
        entries_[input].demand = Demand::later;
    }
  }
}

void Tape::record_offset(Index offset, bool may_be_aligned) {
  const Index unit = may_be_aligned ? offset_unit(offset) : 1;
  key_.push_back(unit);
  values.push_back(offset / unit);
}

void Tape::record(const Node& node, Entry& entry) {
  const Operation& operation = node.operation;
  // Nothing is gained by keeping these, so being held need not change the plan.
  if (entry.demand == Demand::later && (node.is_leaf() || operation.kind == Kind::constant)) {
    entry.demand = Demand::none;
  }
  const auto packed = [](int bits, auto... fields) {
    int64_t word = 0;
    ((word = word << bits | static_cast<int64_t>(fields)), ...);
    return word;
  };
  key_.push_back(packed(8, operation.kind, operation.combine, node.type, entry.demand,
                        is_huge(node), node.shape.size()));
  key_.push_back(packed(16, entry.inputs.size(), entry.inputs[0] + 1, entry.inputs[1] + 1,
                        entry.inputs[2] + 1));
  key_.insert(key_.end(), entry.inputs.begin() + usual_inputs, entry.inputs.end());
  key_.insert(key_.end(), node.shape.begin(), node.shape.end());
  buffers.push_back(node.storage);
  entry.first_value = static_cast<int>(values.size());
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

std::vector<Term> Tape::terms() const {
  std::vector<Term> terms;
  terms.reserve(nodes_.size());
  for (size_t position = 0; position < nodes_.size(); ++position) {
    const Node& node = *nodes_[position];
    const Entry& entry = entries_[position];
    terms.push_back({.operation = node.operation,
                     .type = node.type,
                     .shape = node.shape,
                     .inputs = entry.inputs,
                     .slot = static_cast<int>(position),
                     .first_value = entry.first_value,
                     .demand = entry.demand,
                     .has_huge_storage = is_huge(node)});
    // A plan knows only whether an offset is aligned.
    if (node.storage && !node.storage->allows_wide_access) terms.back().operation.offset = 1;
  }
  return terms;
}

void Tape::install(std::span<const float> costs) {
  for (size_t position = 0; position < nodes_.size(); ++position) {
    Node& node = *nodes_[position];
    // Another thread may have been quicker.
    if (node.is_leaf() || node.operation.kind == Kind::store) continue;
    if (buffers[position]) {
      become_leaf(node, std::move(buffers[position]), 0, dense_strides(node.shape));
    } else {
      node.evaluations += entries_[position].share;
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
