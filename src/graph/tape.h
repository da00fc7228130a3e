// The expressions of some arrays, written down so that they can be run without the graph's lock.
// Every member function needs that lock.
#pragma once

#include "graph/array.h"
#include "graph/term.h"

namespace kiln {

class Tape {
 public:
  // Tapes with one key differ only in `buffers` and `values`, and so share a plan.
  using Key = std::vector<int64_t>;

  // Takes at least the first array, and more while they fit.
  explicit Tape(std::span<const Array> arrays);

  size_t arrays_taken() const { return arrays_taken_; }
  bool is_empty() const { return nodes_.empty(); }
  Device& device() const { return nodes_.front()->device; }
  const Key& key() const { return key_; }
  std::vector<Term> terms() const;

  // Makes leaves of the nodes that now have buffers. The others note what they cost.
  void install(std::span<const float> costs);

  std::vector<std::shared_ptr<Storage>> buffers;  // One for each term.
  std::vector<uint64_t> values;

 private:
  struct Entry {
    InputList<int> inputs;
    int edges = 0;  // From other nodes of the tape.
    int first_value = 0;
    float share = 0;  // Of its elements, that the tape needs.
    Demand demand = Demand::none;
  };

  void take(std::span<const Array> arrays, Walk& walk);
  bool is_seen_outside(const Walk& walk, int position) const;
  void find_shares(const Walk& walk);
  void find_reused(const Walk& walk);
  void find_survivors(const Walk& walk);
  void record(const Node& node, Entry& entry);
  void record_offset(Index offset, bool may_be_aligned = true);

  size_t arrays_taken_ = 0;
  std::vector<NodeRef> nodes_;
  std::vector<Entry> entries_;
  std::vector<NodeRef> reshapes_;  // They share the memory of their inputs.
  Key key_;
};

}  // namespace kiln
