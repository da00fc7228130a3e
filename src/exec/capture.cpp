#include "exec/capture.h"

#include "compiler/fusion/store_policy.h"
#include "exec/product.h"
#include "graph/shift.h"
#include "platform/settings.h"

namespace kiln {
namespace {

// A kernel for fewer elements takes as long.
constexpr float least_elements_charged = 1 << 14;

constexpr size_t most_looked_ahead = 2048;
// Every device allows a kernel 128.
constexpr int most_buffers = 120;

bool is_dense_or_lazy(const Node& node) {
  return !node.is_leaf() || (!node.borrows && is_dense(node.shape, node.operation.strides));
}

bool is_huge(const Node& node) {
  return node.storage && static_cast<Index>(node.storage->buffer.bytes()) >
                             small_storage * size_of(real_type(node.type));
}

}  // namespace

void Capture::clear() {
  arrays_taken_ = 0;
  has_stages_ = false;
  for (auto* words : {&structure, &sizes}) words->clear();
  values.clear();
  buffers.clear();
  nodes_.clear();
  survivors_.clear();
  uses_.clear();
  inputs_.clear();
  reshapes_.clear();
  if (!twins_.empty()) twins_.clear();
  prepared.plan.reset();
  prepared.programs.clear();
  origins.clear();
  step_times.clear();
}

Capture::Outcome Capture::take(std::span<const Array> arrays, const Execution& how) {
  Walk walk;
  if (!add_roots(arrays, walk)) return too_large;
  if (walk.size() == 0) return taken;
  Index most_elements = 0;
  bool has_stores = false;
  bool is_any_overworked = false;
  for (int position = 0; position < walk.size(); ++position) {
    const Node& node = walk[position];
    if (node.storage && node.storage->writer != std::thread::id() &&
        node.storage->writer != std::this_thread::get_id())
      return must_wait;
    if (node.operation.kind >= Kind::call && !how.only_plans && is_unready(node)) return has_calls;
    most_elements = std::max(most_elements, element_count(node.shape));
    uses_[position].starts_stage = node.operation.starts_stage && has_stores;
    has_stages_ |= uses_[position].starts_stage;
    has_stores |= node.operation.kind == Kind::store;
    is_any_overworked |= node.evaluations >= 1 && store_policy::is_overworked(node);
    uses_[position].first_input = static_cast<int>(inputs_.size());
    for (const NodeRef& input : node.inputs) {
      if (!input) break;
      inputs_.push_back(input->walk_position);
      ++uses_[input->walk_position].edges;
    }
    uses_[position].end_input = static_cast<int>(inputs_.size());
  }
  const bool is_large = most_elements >= least_specialized;
  knows_alignment_ = walk[0].device.target().kind == TargetKind::gpu &&
                     (is_large || settings().specialization == When::always);
  device_ = &walk[0].device;
  const bool are_several = how.are_queued_stores && arrays_taken_ > 1;
  find_shares(walk, most_elements);
  if (is_any_overworked && !how.are_queued_stores) find_reused(walk);
  if (!how.keeps_only_these) find_survivors(walk);
  if (is_large && !are_several) share_leaves(walk);
  if (walk.size() > usual_expression_nodes) share_constants(walk);
  if (are_several) forward_stores(walk);
  if (has_stores) find_aliases(walk, are_several);
  structure.push_back(std::bit_cast<int64_t>(device_));
  structure.push_back(walk.size());
  for (int position = 0; position < walk.size(); ++position) {
    const Node& node = walk[position];
    nodes_.push_back(&node);
    record(node, position);
    if (uses_[position].demand != Demand::none && node.operation.kind != Kind::store)
      survivors_.emplace_back(position, walk.reference(position));
  }
  if (is_profiling()) std::ranges::transform(nodes_, std::back_inserter(origins), &Node::origin);
  return taken;
}

bool Capture::add_root(const NodeRef& root, Walk& walk) {
  const int before = walk.size();
  walk.add(root);
  if (walk.size() >= usual_expression_nodes) {
    // Past the usual size, an array joins only if most of its work is there already.
    const bool shares_much = before == 0 || 2 * (walk.size() - before) <= before;
    const bool has_many_roots = arrays_taken_ >= store_policy::most_cut_arrays;
    if (!shares_much || has_many_roots || store_policy::is_too_much_for_a_kernel(walk)) {
      walk.truncate(before);
      return false;
    }
  }
  uses_.resize(walk.size());
  uses_[root->walk_position].demand = Demand::required;
  return true;
}

bool Capture::add_roots(std::span<const Array> arrays, Walk& walk) {
  for (const Array& array : arrays) {
    const NodeRef& node = array.node();
    if (&node->device != &arrays.front().device()) break;
    const bool shares = node->operation.kind == Kind::reshape && is_dense_or_lazy(*node->inputs[0]);
    const NodeRef& root = shares ? node->inputs[0] : node;
    if (!root->is_leaf() && !add_root(root, walk)) break;
    if (shares) reshapes_.push_back(node);
    if (NodeRef twin = root->twin.lock(); twin && !twin->is_leaf())
      add_root(twins_.emplace_back(std::move(twin)), walk);
    ++arrays_taken_;
  }
  if (arrays_taken_ < arrays.size()) require_early(arrays.subspan(arrays_taken_), walk);
  return arrays_taken_ > 0;
}

// Those whose turn is yet to come would otherwise be computed twice.
void Capture::require_early(std::span<const Array> later, const Walk& walk) {
  int buffers = 0;
  for (int position = 0; position < walk.size(); ++position)
    buffers += walk[position].storage || uses_[position].demand == Demand::required ? 1 : 0;
  for (const Array& array : later.first(std::min(later.size(), most_looked_ahead))) {
    const Node& node = *array.node();
    if (Walk::contains(node) && node.operation.kind == Kind::map && ++buffers < most_buffers)
      uses_[node.walk_position].demand = Demand::required;
  }
}

bool Capture::is_seen_outside(const Walk& walk, int position) const {
  return walk.references(position) > uses_[position].edges;
}

// Only a view or a gather with fewer elements than its input needs less than all of it.
void Capture::find_shares(const Walk& walk, Index most_elements) {
  if (static_cast<float>(most_elements) <= least_elements_charged) {
    for (NodeUse& use : uses_) use.share = 1;
    return;
  }
  for (int position = walk.size() - 1; position >= 0; --position) {
    NodeUse& use = uses_[position];
    if (use.demand == Demand::required) use.share = 1;
    const Kind kind = walk[position].operation.kind;
    for (const int input : inputs_of(position)) {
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
  const std::vector<bool> expansions = walk.expansions();
  // An array of which only a slice is needed stays lazy, and keeps its inputs alive.
  std::vector<bool> feeds_a_part(count);
  for (int position = 0; position < count; ++position) {
    if (uses_[position].share == 1 || store_policy::is_overworked(walk[position])) continue;
    for (const int input : inputs_of(position)) feeds_a_part[input] = true;
  }
  std::vector<bool> repeats(count);
  std::vector<bool> ends_it(count);
  for (int position = 0; position < count; ++position) {
    repeats[position] = store_policy::is_overworked(walk[position]);
    for (const int input : inputs_of(position)) {
      if (repeats[input] && !ends_it[input]) repeats[position] = true;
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
    for (const int input : inputs_of(position)) exposed[input] = true;
  }
}

void Capture::find_survivors(const Walk& walk) {
  for (int position = walk.size() - 1; position >= 0; --position) {
    NodeUse& use = uses_[position];
    if (use.demand == Demand::none && is_seen_outside(walk, position)) use.demand = Demand::later;
    if (use.demand != Demand::later) continue;
    for (const int input : inputs_of(position)) {
      if (uses_[input].demand == Demand::none) uses_[input].demand = Demand::later;
    }
  }
}

// A slice that is written out twice is loaded once, and what follows from it is shared too.
void Capture::share_leaves(const Walk& walk) {
  if (walk.size() > 2 * usual_expression_nodes) return;
  for (int& input : inputs_) {
    const Node& leaf = walk[input];
    if (!leaf.is_leaf()) continue;
    for (int earlier = 0; earlier < input; ++earlier) {
      const Node& other = walk[earlier];
      if (other.storage == leaf.storage && other.is_leaf() && other.type == leaf.type &&
          other.shape == leaf.shape && coincide(other.window(), leaf.window()))
        input = earlier;
    }
  }
}

// A long formula would otherwise run out of parameters. A short one does without, since numbers
// that happened to be equal would cost it another kernel.
void Capture::share_constants(const Walk& walk) {
  const std::vector<int> firsts = store_policy::first_equal_constants(walk);
  for (int& input : inputs_) input = firsts[input];
}

// What an earlier store of the same stage writes is taken from its values. So a stage can load all
// that it needs before it writes anything.
void Capture::forward_stores(const Walk& walk) {
  std::vector<int> stores;
  for (int first = 0, position = 0; position < walk.size(); ++position) {
    if (walk[position].operation.kind != Kind::store) continue;
    if (uses_[position].starts_stage) stores.clear();
    for (int edge = uses_[first].first_input; edge < uses_[position].end_input; ++edge) {
      const int input = inputs_[edge];
      const Node& leaf = walk[input];
      for (const int store : stores) {
        if (store < input && walk[store].storage == leaf.storage &&
            coincide(walk[store].window(), leaf.window()))
          inputs_[edge] = inputs_of(store)[0];
      }
    }
    stores.push_back(position);
    first = position + 1;
  }
}

// A compiler takes pointers to be distinct, so what meets a store goes through the store's. With
// several, that is all in its buffer, so that the kernel does not depend on which meet.
void Capture::find_aliases(const Walk& walk, bool are_several) {
  for (int position = 0; position < walk.size(); ++position) {
    const Node& store = walk[position];
    if (store.operation.kind != Kind::store) continue;
    const int first = uses_[position].alias != ir::none ? uses_[position].alias : position;
    for (int other = 0; other < walk.size(); ++other) {
      const Node& node = walk[other];
      if (other == position || node.storage != store.storage) continue;
      const bool meets = are_several || node.operation.offset == store.operation.offset;
      if (node.is_leaf() ? meets : other > position) uses_[other].alias = first;
    }
  }
}

void Capture::record_offset(Index offset, Index widest) {
  if (knows_alignment_) sizes.push_back(known_alignment(offset, widest));
  values.push_back(offset);
  values.push_back(offset / ir::max_width);
}

void Capture::record(const Node& node, int position) {
  NodeUse& use = uses_[position];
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
  const std::span<const int> inputs = inputs_of(position);
  const int64_t header =
      packed(6, operation.kind, operation.combine, node.type, use.demand,
             2 * use.starts_stage + is_huge(node), node.shape.size(), inputs.size());
  structure.push_back(packed(16, header, use.alias + 1));
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    if (slot % 4 == 0) structure.push_back(0);
    structure.back() = packed(15, structure.back(), inputs[slot]);
  }
  buffers.push_back(node.storage);
  use.first_value = static_cast<int>(values.size());
  const bool is_in_memory = node.is_leaf() || operation.kind == Kind::store;
  if (is_in_memory)
    record_offset(operation.offset,
                  node.storage->allows_wide_access ? ir::max_load_width(node.type) : 1);
  // Two bits an axis: whether it is long and, if so, whether it goes one element up or down.
  uint64_t axes = 0;
  for (int axis = 0; axis < node.shape.size(); ++axis) {
    axes <<= 2;
    if (node.shape[axis] == 1) continue;
    sizes.push_back(node.shape[axis]);
    const Index stride = is_in_memory ? operation.strides[axis] : 0;
    axes |= stride == 1 ? 1 : stride == -1 ? 2 : 3;
    if (!is_in_memory) continue;
    sizes.push_back(stride);
    values.push_back(stride);
  }
  structure.push_back(static_cast<int64_t>(axes));
  switch (operation.kind) {
    case Kind::leaf:
    case Kind::store: break;
    case Kind::generator:
      structure.push_back(std::bit_cast<int64_t>(operation.generator));
      [[fallthrough]];
    case Kind::constant:
      for (const uint64_t word : operation.values) values.push_back(word);
      break;
    case Kind::map: structure.push_back(static_cast<int64_t>(operation.formula->identity())); break;
    case Kind::view:
      for (const AxisMap& axis : operation.view) {
        const auto& [first, second] = axis.steps;
        structure.insert(structure.end(), {packed(8, axis.border, first.axis, second.axis),
                                           first.factor, second.factor});
        record_offset(axis.offset);
        if (!axis.is_movable()) sizes.push_back(axis.offset);
        if (axis.is_movable() && knows_alignment_)
          sizes.push_back(std::min(axis.offset, longest_shift + 1));
      }
      break;
    case Kind::product:
      structure.push_back(packed(1, (*operation.transposes)[0], (*operation.transposes)[1]));
      break;
    default:
      structure.push_back(
          packed(32, packed(8, operation.run, operation.fast_axis), operation.axes));
  }
}

std::vector<PlanNode> Capture::plan_nodes() const {
  std::vector<PlanNode> nodes;
  nodes.reserve(nodes_.size());
  for (int position = 0; position < std::ssize(nodes_); ++position) {
    const Node& node = *nodes_[position];
    const NodeUse& use = uses_[position];
    PlanNode& own = nodes.emplace_back(PlanNode{.operation = node.operation,
                                                .type = node.type,
                                                .shape = node.shape,
                                                .slot = position,
                                                .buffer_slot = position,
                                                .first_value = use.first_value,
                                                .demand = use.demand,
                                                .has_huge_storage = is_huge(node),
                                                .aliased_slot = use.alias});
    if (node.is_leaf())
      own.buffer_slot =
          static_cast<int>(std::ranges::find(buffers, node.storage) - buffers.begin());
    own.operation.starts_stage = use.starts_stage;
    own.inputs.make_room(inputs_of(position).size());
    std::ranges::copy(inputs_of(position), own.inputs.begin());
    // A plan knows only whether an offset is aligned.
    if (node.storage && !node.storage->allows_wide_access) own.operation.offset = 1;
  }
  return nodes;
}

void Capture::install(std::span<const float> costs) {
  for (const auto& [position, survivor] : survivors_) {
    Node& node = *survivor;
    // Another thread may have been quicker.
    if (node.is_leaf()) continue;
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
    // Another thread's assignment may have made it a part of its target.
    if (source.borrows) continue;
    become_leaf(*node, source.storage, source.operation.offset, dense_strides(node->shape));
  }
}

}  // namespace kiln
