// The graph's nodes. What a node stands for never changes, but evaluating it turns it into a leaf.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <thread>

#include "base/brief_mutex.h"
#include "graph/node_ref.h"
#include "graph/operation.h"
#include "graph/window.h"
#include "runtime/device.h"

namespace kiln {

// The most nodes that one array's expression keeps, if it repeats itself as a loop's does.
inline constexpr int usual_expression_nodes = 128;
// The same for one long formula.
inline constexpr int max_expression_nodes = 2048;

// What checks have found out about the integers in a buffer (ops/data/positions.h).
struct KnownIndices {
  Index fitting_extent = 0;  // They all index an axis this long. 0 if that is not known.
  bool may_be_negative = true;
  // If the check is the device's, how many faults it had raised. A later one may be this check's.
  std::optional<uint64_t> faults_then;
};

struct Storage {
  Storage(Device& device, DType type, Index count)
      : device(device), buffer(device, count, size_of(type)), bytes(count * size_of(type)) {}
  Storage(Device& device, Block foreign, Ownership ownership)
      : device(device), buffer(device, foreign, ownership), bytes(foreign.bytes), is_foreign(true) {
    set_exposed(true);
  }
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() { set_exposed(false); }

  void set_exposed(bool is_now) {
    if (is_exposed == is_now) return;
    if (!device.target().is_host) device.order().set_exposed(buffer.memory(), is_now);
    is_exposed = is_now;
    device.exposures += is_now ? 1 : -1;
  }

  // Whether no work on it is waiting. It needs the graph's lock.
  bool is_at_rest() const { return queued_stores == 0 && !device.has_backlog(); }

  Device& device;
  Buffer buffer;
  const size_t bytes;              // As asked for; the buffer is rounded up.
  const bool is_foreign = false;   // The user allocated it.
  bool is_exposed = false;         // The user has its address.
  bool is_sliced = false;          // Some leaf has shown only a small part of it.
  bool is_stencil_step = false;    // So a stencil that reads it is probably in a loop.
  bool allows_wide_access = true;  // It is aligned and padded, as Kiln's own always is.
  // It is overwriting what some expression reads, so other threads must wait to capture that.
  std::thread::id writer;
  int queued_stores = 0;
  KnownIndices indices;

  // The leaves that lie in it. One may die under any lock, so the list has its own.
  mutable BriefMutex leaves_mutex;
  Node* first_leaf = nullptr;
  long leaf_count = 0;
};

// The graph's lock guards everything below that is neither const nor atomic. It is never held
// while compiling, launching or waiting.
[[nodiscard]] inline std::unique_lock<BriefMutex> lock_graph() {
  static BriefMutex mutex;
  return std::unique_lock(mutex);
}

// Counts the times that the user has come to hold an unevaluated array. Only the graph's lock
// changes it.
using Epoch = uint64_t;
inline std::atomic<Epoch> current_epoch = 0;

struct Node {
  Node(Device& device, DType type, const Shape& shape, Operation&& operation)
      : device(device), type(type), shape(shape), operation(std::move(operation)) {}
  Node(Device& device, DType type, const Shape& shape) : device(device), type(type), shape(shape) {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();
  static void* operator new(size_t bytes);
  static void operator delete(void* block) noexcept;

  std::atomic<int> references = 1;
  std::atomic<bool> can_be_found = false;  // By its storage, or by a weak reference.
  Device& device;
  const DType type;
  const Shape shape;
  Operation operation;
  InputList<NodeRef> inputs;
  std::shared_ptr<Storage> storage;
  WeakNodeRef twin;  // Found by the same pass, as a minimum and its position are.
  std::shared_ptr<WeakNodeRef::Anchor> anchor;

  std::atomic<int> weight = 1;     // Never less than the number of nodes in its expression.
  std::atomic<int> allowance = 0;  // The weight up to which it may grow, if more than is usual.
  // Its expression has work that a program would expect to be over once the device is idle.
  std::atomic<bool> owes_work = false;
  std::atomic<bool> is_work = false;     // It is such work itself.
  std::atomic<bool> is_exposed = false;  // Its expression reads exposed storage.
  // It is a leaf in another array's memory, and counts as lazy: evaluating it makes a copy.
  std::atomic<bool> borrows = false;
  std::atomic<uint32_t> trace = 0;  // Not 0 if a gradient is being taken through it.
  // How often kernels have computed it without storing it; a part counts less.
  float evaluations = 0;
  float cost = 0;   // Of an element, in simple instructions, when a kernel last computed it.
  int handles = 0;  // Those of the user, as opposed to edges of the graph.

  // Among the held unevaluated arrays or, for a leaf, among those of its storage.
  Node* newer = nullptr;
  Node* older = nullptr;
  std::atomic<Index> source_elements = 0;  // Of the largest array that it was made from.
  const Origin* origin = nullptr;          // If it is large, and was made during a profile.
  uint64_t birth = 0;                      // Later nodes have higher numbers.
  uint32_t counted_in = 0;
  Epoch held_since = 0;
  // No unevaluated array that has been held since before then reads it.
  Epoch read_since = current_epoch.load(std::memory_order_relaxed);
  int walk_position = -1;
  bool is_retired = false;  // It is a leaf that only queued stores read, before any later write.

  bool is_leaf() const { return operation.kind == Kind::leaf; }
  Index bytes() const { return element_count(shape) * size_of(type); }
  // Of a leaf or a store.
  Window window() const { return {shape, operation.offset, operation.strides}; }
};

inline long NodeRef::use_count() const { return node_->references.load(std::memory_order_relaxed); }
inline void NodeRef::retain() const { node_->references.fetch_add(1, std::memory_order_relaxed); }

// Finding a smaller one's would show in a profile. Its kernel counts where it is launched.
inline void note_origin(Node& node) {
  constexpr Index least_elements = 1 << 14;
  if (!is_profiling()) return;
  if (std::max(element_count(node.shape), node.source_elements.load()) >= least_elements)
    node.origin = find_origin();
}

template <class... Arguments>
NodeRef new_node(Arguments&&... arguments) {
  return NodeRef::adopting(*new Node(std::forward<Arguments>(arguments)...));
}

// All of these need the graph's lock.

void become_leaf(Node& node, std::shared_ptr<Storage> storage, Index offset, const Strides& strides,
                 bool borrows = false);
// Makes a leaf that borrows of a view or a reshape of a leaf, if strides can describe it.
void become_window(Node& node);
std::vector<NodeRef> leaves_of(const Storage& storage);
// After this, a leaf of up to four axes can be put in it without fail.
void become_sliced(const std::shared_ptr<Storage>& storage);
// Those that `is_sliced`, on every device.
std::vector<std::shared_ptr<Storage>> sliced_storages();

// The axis along which the arrays that it is made from lie closest in memory.
int fast_axis_of(const Node& node);

void add_handle(Node& node);
void remove_handle(Node& node);
// The unevaluated arrays that the user holds on a device, newest first.
std::vector<NodeRef> held_lazy_nodes(const Device& device, Epoch since = 0);
// Those of them that owe work.
std::vector<NodeRef> nodes_that_owe_work(const Device& device);

// The nodes of some expressions, each once, with inputs before their users. One at a time. It
// holds no references, so each root must outlive it.
class Walk {
 public:
  Walk();
  explicit Walk(const NodeRef& root) : Walk() { add(root); }
  explicit Walk(NodeRef&& root) = delete;
  Walk(const Walk&) = delete;
  Walk& operator=(const Walk&) = delete;
  ~Walk() { truncate(0); }

  void add(const NodeRef& root);
  void truncate(int count);

  int size() const { return static_cast<int>(nodes_.size()); }
  Node& operator[](int position) const { return **nodes_[position]; }
  const NodeRef& reference(int position) const { return *nodes_[position]; }
  // How many edges and arrays refer to the node.
  long references(int position) const { return nodes_[position]->use_count(); }
  static bool contains(const Node& node) { return node.walk_position >= 0; }

  // For each node, whether it is much larger than the data it is made from, as a broadcast is.
  std::vector<bool> expansions() const;

 private:
  std::vector<Index> source_elements() const;

  std::vector<const NodeRef*>& nodes_;
};

// Memory is lent in steps, so the smallest array takes this much.
inline constexpr Index least_buffer_bytes = 1024;

constexpr bool is_expansion(Index elements, Index source_elements) {
  return source_elements > 0 && elements > 4 * source_elements && elements > (1 << 16);
}

}  // namespace kiln
