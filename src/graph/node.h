// The graph's nodes. What a node stands for never changes, but evaluating it turns it into a leaf.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>

#include "base/brief_mutex.h"
#include "graph/operation.h"
#include "runtime/device.h"

namespace kiln {

struct Node;
using NodeRef = std::shared_ptr<Node>;

// The most nodes that one array's expression keeps. It bounds kernels and the depth of recursion.
inline constexpr int max_expression_nodes = 128;

struct Storage {
  Storage(Device& device, DType type, Index count)
      : buffer(device, count, size_of(type)), bytes(count * size_of(type)) {}
  Storage(Device& device, Block foreign, Ownership ownership)
      : buffer(device, foreign, ownership),
        bytes(foreign.bytes),
        is_foreign(true),
        is_exposed(true) {}

  Buffer buffer;
  const size_t bytes;                       // As asked for; the buffer is rounded up.
  std::vector<std::weak_ptr<Node>> leaves;  // Some may have died or moved elsewhere.
  const bool is_foreign = false;            // The user allocated it.
  bool is_exposed = false;                  // The user has its address.
  bool is_sliced = false;                   // Some leaf has shown only a small part of it.
  bool allows_wide_access = true;           // It is aligned and padded, as Kiln's own always is.
};

// The graph's lock guards everything below that is neither const nor atomic. It is never held
// while compiling, launching or waiting.
[[nodiscard]] std::unique_lock<BriefMutex> lock_graph();

// Counts the times that the user has come to hold an unevaluated array. Only the graph's lock
// changes it.
using Epoch = uint64_t;
inline std::atomic<Epoch> current_epoch = 0;

struct Node : std::enable_shared_from_this<Node> {
  Node(Device& device, DType type, const Shape& shape, Operation&& operation)
      : device(device), type(type), shape(shape), operation(std::move(operation)) {}

  Device& device;
  const DType type;
  const Shape shape;
  Operation operation;
  InputList<NodeRef> inputs;
  std::shared_ptr<Storage> storage;
  std::weak_ptr<Node> twin;  // Found by the same pass, as a minimum and its position are.

  std::atomic<int> weight = 1;  // Never less than the number of nodes in its expression.
  // Its expression has work that a program would expect to be over once the device is idle.
  std::atomic<bool> owes_work = false;
  std::atomic<bool> is_work = false;     // It is such work itself.
  std::atomic<bool> is_exposed = false;  // Its expression reads exposed storage.
  std::atomic<uint32_t> trace = 0;       // Not 0 if a gradient is being taken through it.
  // How often kernels have computed it without storing it; a part counts less.
  float evaluations = 0;
  float cost = 0;   // Of an element, in simple instructions, when a kernel last computed it.
  int handles = 0;  // Those of the user, as opposed to edges of the graph.

  Node* newer_held = nullptr;
  Node* older_held = nullptr;
  Epoch held_since = 0;
  // No unevaluated array that has been held since before then reads it.
  Epoch read_since = current_epoch.load(std::memory_order_relaxed);
  int walk_position = -1;

  bool is_leaf() const { return operation.kind == Kind::leaf; }
  Index bytes() const { return element_count(shape) * size_of(type); }
};

// All of these need the graph's lock.

void become_leaf(Node& node, std::shared_ptr<Storage> storage, Index offset, Strides strides);
std::vector<NodeRef> leaves_of(const Storage& storage);
// Those that `is_sliced`, on every device.
std::vector<std::shared_ptr<Storage>> sliced_storages();

void add_handle(Node& node);
void remove_handle(Node& node);
// The unevaluated arrays that the user holds on a device, newest first.
std::vector<NodeRef> held_lazy_nodes(const Device& device, Epoch since = 0);
// Those of them that owe work.
std::vector<NodeRef> nodes_that_owe_work(const Device& device);

// The nodes of some expressions, each once, with inputs before their users. One at a time.
class Walk {
 public:
  Walk() { nodes_.reserve(16); }
  explicit Walk(const NodeRef& root) : Walk() { add(root); }
  Walk(const Walk&) = delete;
  Walk& operator=(const Walk&) = delete;
  ~Walk() { truncate(0); }

  void add(const NodeRef& root);
  void truncate(int count);

  int size() const { return static_cast<int>(nodes_.size()); }
  Node& operator[](int position) const { return *nodes_[position]; }
  // How many edges and arrays refer to the node.
  long references(int position) const { return nodes_[position].use_count() - 1; }
  static bool contains(const Node& node) { return node.walk_position >= 0; }

  // For each node, whether it is much larger than the data it is made from, as a broadcast is.
  std::vector<bool> expansions() const;
  // That of the last node.
  int fast_axis() const;
  // Ends the walk and hands over its nodes.
  std::vector<NodeRef> finish();

 private:
  std::vector<Index> source_elements() const;

  std::vector<NodeRef> nodes_;
};

// Memory is lent in steps, so the smallest array takes this much.
inline constexpr Index least_buffer_bytes = 1024;

constexpr bool is_expansion(Index elements, Index source_elements) {
  return source_elements > 0 && elements > 4 * source_elements && elements > (1 << 16);
}

}  // namespace kiln
