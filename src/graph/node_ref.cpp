#include "base/own_of_thread.h"
#include "graph/node.h"

namespace kiln {

struct WeakNodeRef::Anchor {
  explicit Anchor(Node* node) : node(node) {}

  BriefMutex mutex;
  Node* node;  // Null once it has died.
};

namespace {

// The C library keeps only a few blocks of one size at hand.
class SpareNodes {
 public:
  SpareNodes() = default;
  SpareNodes(const SpareNodes&) = delete;
  SpareNodes& operator=(const SpareNodes&) = delete;
  ~SpareNodes() {
    at_hand = nullptr;
    while (count_ > 0) ::operator delete(blocks_[--count_]);
  }

  // Null before the thread has made a node, and as it ends.
  static inline thread_local SpareNodes* at_hand = nullptr;

  void* take() { return count_ > 0 ? blocks_[--count_] : ::operator new(sizeof(Node)); }
  bool keep(void* block) {
    if (count_ == capacity) return false;
    blocks_[count_++] = block;
    return true;
  }

 private:
#ifdef __SANITIZE_ADDRESS__
  static constexpr size_t capacity = 0;
#else
  static constexpr size_t capacity = 512;
#endif
  std::array<void*, capacity> blocks_;
  size_t count_ = 0;
};

}  // namespace

void* Node::operator new(size_t /*bytes*/) {
  SpareNodes*& spares = SpareNodes::at_hand;
  if (spares == nullptr) spares = &own_of_thread<SpareNodes>();
  return spares->take();
}

void Node::operator delete(void* block) noexcept {
  SpareNodes* spares = SpareNodes::at_hand;
  if (spares == nullptr || !spares->keep(block)) ::operator delete(block);
}

NodeRef NodeRef::unless_dying(Node& node) {
  int count = node.references.load(std::memory_order_relaxed);
  while (count > 0 && !node.references.compare_exchange_weak(count, count + 1)) {
  }
  return count > 0 ? adopting(node) : nullptr;
}

void NodeRef::release() noexcept {
  // Nothing can find such a node but through its last reference.
  const bool is_only_way = node_->references.load(std::memory_order_acquire) == 1 &&
                           !node_->can_be_found.load(std::memory_order_relaxed);
  if (!is_only_way && node_->references.fetch_sub(1, std::memory_order_acq_rel) > 1) return;
  if (const auto& anchor = node_->anchor) {
    const std::lock_guard lock(anchor->mutex);
    anchor->node = nullptr;
  }
  delete node_;
}

WeakNodeRef::WeakNodeRef(const NodeRef& node) {
  auto fresh = std::make_shared<Anchor>(node.get());
  static BriefMutex mutex;
  const std::lock_guard lock(mutex);
  if (!node->anchor) node->anchor = std::move(fresh);
  node->can_be_found = true;
  anchor_ = node->anchor;
}

NodeRef WeakNodeRef::lock_anchor() const {
  const std::lock_guard lock(anchor_->mutex);
  return anchor_->node != nullptr ? NodeRef::unless_dying(*anchor_->node) : nullptr;
}

}  // namespace kiln
