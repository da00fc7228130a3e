// Counted references to nodes. A step of a loop makes and drops dozens, so they cost as few atomic
// operations as can be.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

namespace kiln {

struct Node;

class NodeRef {
 public:
  NodeRef() = default;
  NodeRef(std::nullptr_t) {}
  // Something else keeps the node alive meanwhile.
  explicit NodeRef(Node& node) : node_(&node) { retain(); }
  NodeRef(const NodeRef& other) : node_(other.node_) {
    if (node_ != nullptr) retain();
  }
  NodeRef(NodeRef&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  NodeRef& operator=(NodeRef other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~NodeRef() {
    if (node_ != nullptr) release();
  }

  // Takes over a count that has been made for it.
  static NodeRef adopting(Node& node) {
    NodeRef reference;
    reference.node_ = &node;
    return reference;
  }
  // Null if the node is dying. Its memory is still there.
  static NodeRef unless_dying(Node& node);

  Node* get() const { return node_; }
  Node& operator*() const { return *node_; }
  Node* operator->() const { return node_; }
  explicit operator bool() const { return node_ != nullptr; }
  bool operator==(const NodeRef&) const = default;
  inline long use_count() const;
  void reset() { *this = nullptr; }

 private:
  inline void retain() const;
  void release() noexcept;

  Node* node_ = nullptr;
};

class WeakNodeRef {
 public:
  struct Anchor;

  WeakNodeRef() = default;
  WeakNodeRef(const NodeRef& node);

  NodeRef lock() const { return anchor_ ? lock_anchor() : nullptr; }
  void reset() { anchor_.reset(); }

 private:
  NodeRef lock_anchor() const;

  std::shared_ptr<Anchor> anchor_;
};

}  // namespace kiln
