// The expressions of some arrays, written down so that they can be run without the graph's lock.
// Every member function needs that lock.
#pragma once

#include "compiler/expression.h"
#include "exec/primitives.h"

namespace kiln {

// Captures with one key differ only in `buffers` and `values`, and so share a plan.
using PlanKey = std::vector<int64_t>;

class Capture {
 public:
  // Takes at least the first array, and more while they fit.
  explicit Capture(std::span<const Array> arrays);

  size_t arrays_taken() const { return arrays_taken_; }
  bool is_empty() const { return nodes_.empty(); }
  Device& device() const { return nodes_.front()->device; }
  const PlanKey& key() const { return key_; }
  std::vector<PlanNode> plan_nodes() const;

  // Makes leaves of the nodes that now have buffers. The others note what they cost.
  void install(std::span<const float> costs);

  std::vector<std::shared_ptr<Storage>> buffers;  // One for each node.
  std::vector<uint64_t> values;

 private:
  // What the capture needs of one node.
  struct NodeUse {
    InputList<int> inputs;
    int edges = 0;  // From other nodes of the capture.
    int first_value = 0;
    float share = 0;  // Of its elements, that the capture needs.
    Demand demand = Demand::none;
  };

  void take(std::span<const Array> arrays, Walk& walk);
  bool is_seen_outside(const Walk& walk, int position) const;
  void find_shares(const Walk& walk);
  void find_reused(const Walk& walk);
  void find_survivors(const Walk& walk);
  void record(const Node& node, NodeUse& use);
  void record_offset(Index offset, bool may_be_aligned = true);

  size_t arrays_taken_ = 0;
  std::vector<NodeRef> nodes_;
  std::vector<NodeUse> uses_;
  std::vector<NodeRef> reshapes_;  // They share the memory of their inputs.
  PlanKey key_;
};

}  // namespace kiln
