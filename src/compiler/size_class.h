// All that a general plan knows of its sizes. Expressions of one structure and one class share the
// plan, so whatever the compiler decides from a size must be written down here.
#pragma once

#include "compiler/expression.h"
#include "graph/node.h"

namespace kiln {

class SizeClass {
 public:
  // The class is appended to `key`.
  SizeClass(const Target& target, std::vector<int64_t>& key) : target_(target), key_(key) {}

  // Takes each node in turn. False if no general plan can have it.
  bool add(const Node& node);
  void finish();

  // Each one that is longer than 1, once.
  std::span<const Index> extents() const { return {extents_.data(), count_}; }
  Index most_elements() const { return most_elements_; }

 private:
  bool add_shape(const Shape& shape);
  bool add_reduction(const Node& node);

  const Target& target_;
  std::vector<int64_t>& key_;
  std::array<Index, 32> extents_;
  size_t count_ = 0;
  Index most_elements_ = 1;
  bool is_dense_ = true;
};

}  // namespace kiln
