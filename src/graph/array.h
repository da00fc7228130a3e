// A reference to a node, and a user's handle on one.
#pragma once

#include "graph/node.h"

namespace kiln {

class Array {
 public:
  explicit Array(NodeRef node) : node_(std::move(node)) {}

  DType type() const { return node_->type; }
  const Shape& shape() const { return node_->shape; }
  int rank() const { return shape().size(); }
  // 1 beyond the array's rank.
  Index size(int axis) const { return extent_of(shape(), axis); }
  Index elements() const { return element_count(shape()); }
  bool is_empty() const { return elements() == 0; }
  Device& device() const { return node_->device; }
  const NodeRef& node() const { return node_; }

 private:
  NodeRef node_;
};

std::string describe(const Array& array);

// A user's reference to an array, which the graph counts apart from its own.
class Held {
 public:
  explicit Held(Array array) : array_(std::move(array)) { attach(); }
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() { detach(); }

  const Array& array() const { return array_; }

  // Lets `change` write to the array or put another in its place.
  template <class Change>
  void modify(const Change& change) {
    detach();
    const auto reattach = [](Held* held) { held->attach(); };
    const std::unique_ptr<Held, decltype(reattach)> guard(this);
    change(array_);
  }

 private:
  void attach();
  void detach();

  Array array_;
};

}  // namespace kiln
