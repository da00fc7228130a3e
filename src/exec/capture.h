// The expressions of some arrays, written down so that they can be run without the graph's lock.
// Every member function but `clear` needs that lock. One capture serves again and again, so that
// a repeated step allocates nothing.
#pragma once

#include <deque>

#include "compiler/plan.h"
#include "exec/executor.h"

namespace kiln {

class Capture {
 public:
  enum Outcome { taken, too_large, must_wait, has_calls };

  // Takes at least the first array, and more while they fit, unless the first cannot be taken.
  // Queued stores see each other's writes, so nothing of theirs may be stored or shared.
  Outcome take(std::span<const Array> arrays, const Execution& how);
  void clear();

  size_t arrays_taken() const { return arrays_taken_; }
  bool is_empty() const { return nodes_.empty(); }
  Device& device() const { return *device_; }
  // These two only until the lock is first let go.
  std::span<const Node* const> nodes() const { return nodes_; }
  std::vector<PlanNode> plan_nodes() const;
  bool has_stages() const { return has_stages_; }
  bool knows_alignment() const { return knows_alignment_; }

  // Makes leaves of the nodes that now have buffers. The others note what they cost.
  void install(std::span<const float> costs);

  // Captures that agree in both differ only in `buffers` and `values`, and so share a plan.
  std::vector<int64_t> structure, sizes;
  std::vector<std::shared_ptr<Storage>> buffers;  // One for each node.
  std::vector<uint64_t> values;
  // Room for whoever runs it.
  Prepared prepared;
  std::vector<uint64_t> arguments;
  Footprint footprint;
  std::vector<const Origin*> origins;  // One for each node, during a profile.
  std::vector<double> step_times;      // In seconds. Empty unless the tuner wants them.

 private:
  // What the capture needs of one node.
  struct NodeUse {
    int first_input = 0, end_input = 0;  // In `inputs_`.
    int edges = 0;                       // From other nodes of the capture.
    int first_value = 0;
    int alias = ir::none;  // The store through whose pointer it is reached.
    float share = 0;       // Of its elements, that the capture needs.
    Demand demand = Demand::none;
    bool starts_stage = false;
  };

  std::span<const int> inputs_of(int position) const {
    return {inputs_.data() + uses_[position].first_input,
            inputs_.data() + uses_[position].end_input};
  }
  bool add_root(const NodeRef& root, Walk& walk);
  bool add_roots(std::span<const Array> arrays, Walk& walk);
  void require_early(std::span<const Array> later, const Walk& walk);
  bool is_seen_outside(const Walk& walk, int position) const;
  void find_shares(const Walk& walk, Index most_elements);
  void find_reused(const Walk& walk);
  void find_survivors(const Walk& walk);
  void share_leaves(const Walk& walk);
  void share_constants(const Walk& walk);
  void forward_stores(const Walk& walk);
  void find_aliases(const Walk& walk, bool are_several);
  void record(const Node& node, int position);
  void record_offset(Index offset, Index widest = ir::max_width);

  size_t arrays_taken_ = 0;
  bool knows_alignment_ = false;
  bool has_stages_ = false;
  Device* device_ = nullptr;
  std::vector<const Node*> nodes_;
  std::vector<std::pair<int, NodeRef>> survivors_;  // With their positions.
  std::vector<NodeUse> uses_;
  std::vector<int> inputs_;
  std::vector<NodeRef> reshapes_;  // They share the memory of their inputs.
  std::deque<NodeRef> twins_;      // The walk points to them.
};

}  // namespace kiln
