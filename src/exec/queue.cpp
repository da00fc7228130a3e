#include "exec/queue.h"

#include <bitset>
#include <list>

#include "base/interrupt.h"
#include "compiler/fusion/stencils.h"
#include "compiler/fusion/store_policy.h"
#include "compiler/schedule/sequence.h"
#include "exec/call.h"
#include "exec/evaluate.h"
#include "exec/executor.h"
#include "exec/stencil_steps.h"
#include "platform/settings.h"

namespace kiln {
namespace {

constexpr size_t most_stores = 16;
constexpr size_t most_steps = 32;
constexpr int most_queued_nodes = usual_expression_nodes - 16;
// A smaller store on a CPU is over before it could have been queued.
constexpr Index least_queued_on_cpu = 2048;
// After so many, as in a loop over growing slices, queueing would only cost time.
constexpr int most_lone_stores = 32;
// A larger step is worth a launch of its own.
constexpr Index most_step_elements = 1 << 16;
// So many evaluations in a row, with nothing between them, are taken to be a loop.
constexpr int steps_before_queueing = 8;

// Guarded by the graph's lock.
struct Queue {
  Device* device;
  std::vector<Array> entries;
  bool has_stores = false;
  bool has_stencils = false;
  size_t stage = 0;                 // Where the last one starts.
  std::vector<const Node*> leaves;  // That its stores read.
  int nodes = 0;
  int steps_in_a_row = 0;
  int steps_at_next_count = 0;  // Of their nodes.
  Index last_store_elements = 0;
  int lone_stores = 0;  // In a row, each of another size than the last.
  std::thread::id flusher;
};

// How many are not empty or are counting steps. Otherwise there is nothing to look for.
std::atomic<int> busy_queues = 0;
thread_local bool is_running_stores = false;

std::list<Queue>& queues() {
  static auto* const all = new std::list<Queue>;
  return *all;
}

Queue& queue_of(Device& device) {
  const auto known = std::ranges::find(queues(), &device, &Queue::device);
  return known != queues().end() ? *known : queues().emplace_back(Queue{&device});
}

bool is_busy(const Queue& queue) { return !queue.entries.empty() || queue.steps_in_a_row > 0; }

// Keeps `busy_queues` right.
template <class Change>
void change_queue(Queue& queue, const Change& work) {
  const bool was_busy = is_busy(queue);
  work();
  if (is_busy(queue) != was_busy) busy_queues += was_busy ? -1 : 1;
}

bool may_defer(Device& device) { return !settings().is_synchronous && device.may_defer(); }

void drop_first(Queue& queue, size_t count) {
  const auto lock = lock_graph();
  for (const Array& entry : std::span(queue.entries).first(count)) {
    if (queue.has_stores) --entry.node()->storage->queued_stores;
  }
  change_queue(queue, [&] {
    queue.entries.erase(queue.entries.begin(),
                        queue.entries.begin() + static_cast<ptrdiff_t>(count));
  });
  // After a failure, no more join those that are left.
  queue.leaves.clear();
  queue.stage = 0;
  queue.steps_at_next_count = 0;
  queue.has_stencils &= !queue.entries.empty();
  queue.nodes = queue.entries.empty() ? 0 : most_queued_nodes;
}

// Only this thread changes the entries meanwhile.
void run_stores(Queue& queue) {
  const auto finish = [](bool* flag) { *flag = false; };
  is_running_stores = true;
  const std::unique_ptr<bool, decltype(finish)> guard(&is_running_stores);
  const auto run = [&](size_t count) {
    const size_t done =
        execute(std::span(queue.entries).first(count), {"it is assigned", true, count > 1});
    drop_first(queue, done);
    return done > 0;
  };
  const auto starts_stage = [](const Array& x) { return x.node()->operation.starts_stage; };
  const auto stage_length = [&]() -> size_t {
    return std::find_if(queue.entries.begin() + 1, queue.entries.end(), starts_stage) -
           queue.entries.begin();
  };
  // A kernel for several may not be ready.
  if (stage_length() < queue.entries.size()) run(queue.entries.size());
  while (!queue.entries.empty()) {
    const size_t length = stage_length();
    for (size_t left = run(length) ? 0 : length; left > 0; --left) run(1);
  }
}

void run_steps(Queue& queue) {
  std::vector<Array> wanted;
  {
    const auto lock = lock_graph();
    // Only later steps need the others.
    for (const Array& step : queue.entries) {
      if (step.node()->handles > 0 || step.node().use_count() == 1) wanted.push_back(step);
    }
  }
  const bool is_fused = !wanted.empty() && wanted.size() < queue.entries.size() &&
                        execute(wanted, {on_request, false, true}) > 0;
  for (const Array& step : is_fused ? wanted : queue.entries) evaluate(step);
  drop_first(queue, queue.entries.size());
}

// They are large, so none may be kept longer than the program would have kept it.
void run_stencils(Queue& queue) {
  std::vector<Array> wanted;
  {
    const auto lock = lock_graph();
    wanted = steps_seen_outside(queue.entries);
  }
  if (wanted.size() < queue.entries.size() &&
      execute(wanted, {.reason = on_request, .is_optional = true, .keeps_only_these = true}) > 0) {
    evaluate(wanted);
    drop_first(queue, queue.entries.size());
  }
  for (; !queue.entries.empty(); drop_first(queue, 1)) evaluate(queue.entries.front());
  const auto lock = lock_graph();
  for (const Array& step : wanted) step.node()->storage->is_stencil_step = true;
}

// The first step of a loop runs at once, to keep the device busy. False if this is no such step.
bool evaluate_stencil_soon(std::span<const Array> arrays, const char* reason) {
  Device& device = arrays.front().device();
  if (device.target().kind != TargetKind::gpu || !is_worth_tiling(arrays.front().elements()))
    return false;
  auto lock = lock_graph();
  const std::optional<StencilStep> step = as_stencil_step(arrays);
  if (!step) return false;
  Queue& queue = queue_of(device);
  const bool follows = queue.has_stencils && !queue.entries.empty();
  if (!follows || step->halo > 1 || queue.entries.size() >= most_steps) flush_queue(device, lock);
  const bool is_free =
      queue.flusher == std::thread::id() && (queue.entries.empty() || queue.has_stencils);
  if ((follows || step->continues_loop) && is_free) {
    change_queue(queue,
                 [&] { queue.entries.insert(queue.entries.end(), arrays.begin(), arrays.end()); });
    queue.has_stencils = true;
    queue.has_stores = false;
    for (const Array& x : arrays) x.node()->allowance = 2 * usual_expression_nodes;
    return true;
  }
  lock.unlock();
  evaluate(arrays, reason);
  lock.lock();
  for (const Array& x : arrays) x.node()->storage->is_stencil_step = true;
  return true;
}

// Whether one more step as heavy as these would make the expression too large.
bool is_full_of_steps(Queue& queue, std::span<const Array> last) {
  if (queue.entries.size() >= most_steps) return true;
  const auto steps = static_cast<int>(queue.entries.size() / last.size());
  if (steps < queue.steps_at_next_count || 2 * last.front().node()->weight <= most_queued_nodes)
    return false;
  Walk walk;
  for (const Array& array : last) walk.add(array.node());
  const int room = (most_queued_nodes - walk.size()) * steps / walk.size();
  queue.steps_at_next_count = steps + room;
  return room < 1;
}

bool meets(const Node& node, const Storage& storage, const Window& window) {
  return node.storage.get() == &storage && may_overlap(node.window(), window);
}

bool has_room(const Queue& queue, int nodes) {
  return queue.has_stores && queue.entries.size() < most_stores &&
         queue.flusher == std::thread::id() && queue.nodes + nodes < most_queued_nodes;
}

bool can_start_stage(const Queue& queue, const Window& place) {
  const auto is_small = [](const Array& x) { return x.elements() <= most_elements_in_sequence; };
  return queue.device->target().kind == TargetKind::gpu &&
         element_count(place.shape) <= most_elements_in_sequence &&
         std::ranges::all_of(queue.entries, is_small);
}

// Whether one thread could do it after the same element of each store of the last stage.
bool can_follow(const Queue& queue, const Storage& storage, const Window& place, const Walk& walk) {
  const auto stage = std::span(queue.entries).subspan(queue.stage);
  if (stage.empty() || stage[0].shape() != place.shape) return false;
  for (const Node* leaf : queue.leaves) {
    if (meets(*leaf, storage, place) && !(leaf->is_retired && coincide(leaf->window(), place)))
      return false;
  }
  // What lies under a view is not read where it is written.
  std::bitset<most_queued_nodes> is_moved;
  for (int position = walk.size() - 1; position >= 0; --position) {
    if (!is_moved[position] && !moves_elements(walk[position].operation.kind)) continue;
    for (const NodeRef& input : walk[position].inputs) {
      if (input) is_moved[input->walk_position] = true;
    }
  }
  return std::ranges::all_of(stage, [&](const Array& entry) {
    const Node& store = *entry.node();
    for (int position = 0; position < walk.size(); ++position) {
      const Node& node = walk[position];
      if (!node.storage || !meets(store, *node.storage, node.window())) continue;
      if (is_moved[position] || node.type != store.type || !coincide(store.window(), node.window()))
        return false;
    }
    return !meets(store, storage, place) || coincide(store.window(), place);
  });
}

// Then the kernel that writes it is a map.
bool is_plain_map(const Walk& walk) {
  for (int position = 0; position < walk.size(); ++position) {
    const Node& node = walk[position];
    const Kind kind = node.operation.kind;
    const bool is_plain =
        kind == Kind::leaf || kind == Kind::constant || kind == Kind::map || moves_elements(kind);
    if (!is_plain || node.is_exposed || store_policy::is_overworked(node)) return false;
  }
  return walk.size() < most_queued_nodes;
}

}  // namespace

bool is_flushing_stores() { return is_running_stores; }

bool flush_queue(Device& device, std::unique_lock<BriefMutex>& lock) {
  const bool has_calls = has_waiting_calls();
  if (has_calls) {
    lock.unlock();
    run_waiting_calls();
    lock.lock();
  }
  if (busy_queues.load(std::memory_order_relaxed) == 0) return has_calls;
  Queue& queue = queue_of(device);
  if (queue.flusher == std::this_thread::get_id()) return false;
  change_queue(queue, [&] { queue.steps_in_a_row = 0; });
  const bool has_work = !queue.entries.empty();
  for (; !queue.entries.empty(); lock.lock()) {
    if (queue.flusher != std::thread::id()) {
      lock.unlock();
      std::this_thread::yield();
      continue;
    }
    const auto finish = [](Queue* own) {
      const auto again = lock_graph();
      own->flusher = {};
    };
    queue.flusher = std::this_thread::get_id();
    const std::unique_ptr<Queue, decltype(finish)> guard(&queue);
    lock.unlock();
    // A thread that waits for this one may hold what an interrupt's handler needs.
    const InterruptsHeld held;
    queue.has_stores     ? run_stores(queue)
    : queue.has_stencils ? run_stencils(queue)
                         : run_steps(queue);
  }
  return has_work || has_calls;
}

void flush_queue(Device& device) {
  if (busy_queues.load(std::memory_order_relaxed) == 0 && !has_waiting_calls()) return;
  auto lock = lock_graph();
  flush_queue(device, lock);
}

void flush_all_queues() {
  run_waiting_calls();
  auto lock = lock_graph();
  for (Queue& queue : queues()) flush_queue(*queue.device, lock);
}

void evaluate_soon(std::span<const Array> arrays, const char* reason) {
  const auto is_small_step = [&](const Array& x) {
    const Node& node = *x.node();
    return node.weight > 1 && !node.owes_work && !node.is_exposed &&
           x.elements() <= most_step_elements && &x.device() == &arrays.front().device();
  };
  if (arrays.empty() || !may_defer(arrays.front().device())) return evaluate(arrays, reason);
  if (evaluate_stencil_soon(arrays, reason)) return;
  if (!std::ranges::all_of(arrays, is_small_step)) return evaluate(arrays, reason);
  auto lock = lock_graph();
  Queue& queue = queue_of(arrays.front().device());
  const int steps = queue.has_stores && !queue.entries.empty() ? 0 : queue.steps_in_a_row;
  if (steps < steps_before_queueing || queue.flusher != std::thread::id()) {
    lock.unlock();
    evaluate(arrays, reason);
    lock.lock();
  } else {
    queue.entries.insert(queue.entries.end(), arrays.begin(), arrays.end());
    queue.has_stores = false;
    if (is_full_of_steps(queue, arrays)) flush_queue(*queue.device, lock);
  }
  change_queue(queue, [&] { queue.steps_in_a_row = std::min(steps + 1, steps_before_queueing); });
}

bool has_queued_stencils(Device& device) {
  if (busy_queues.load(std::memory_order_relaxed) == 0 || device.target().kind != TargetKind::gpu)
    return false;
  const auto lock = lock_graph();
  return queue_of(device).has_stencils;
}

bool queue_store(const Array& target, const Window& place, const Array& values,
                 bool reads_in_step) {
  Device& device = target.device();
  const std::shared_ptr<Storage>& storage = target.node()->storage;
  const bool is_cpu = device.target().kind == TargetKind::cpu;
  const Index elements = element_count(place.shape);
  if ((is_cpu && elements < least_queued_on_cpu) || storage->is_exposed ||
      !ascends(place.shape, place.strides) || !may_defer(device))
    return false;
  Queue& queue = queue_of(device);
  if (queue.entries.empty() && queue.lone_stores == most_lone_stores &&
      std::exchange(queue.last_store_elements, elements) != elements)
    return false;
  Node& root = *values.node();
  NodeRef store;
  std::optional<Strides> strides;
  {
    const Walk walk(values.node());
    if (!is_plain_map(walk) || (!queue.entries.empty() && !has_room(queue, walk.size())))
      return false;
    const bool starts_stage = !queue.entries.empty() && !can_follow(queue, *storage, place, walk);
    if (starts_stage && !can_start_stage(queue, place)) return false;
    // Whatever may fail comes first.
    queue.entries.reserve(most_stores);
    queue.leaves.reserve(most_queued_nodes);
    store = new_node(device, target.type(), place.shape,
                     Operation{.kind = Kind::store,
                               .starts_stage = starts_stage,
                               .offset = place.offset,
                               .strides = place.strides});
    note_origin(*store);
    store->inputs[0] = values.node();
    if (reads_in_step && !root.is_leaf()) {
      strides = restrided(place.shape, place.strides, root.shape);
      store->inputs[0] = new_node(device, root.type, root.shape, Operation(root.operation));
      store->inputs[0]->inputs = root.inputs;
      become_sliced(storage);
    }
    if (starts_stage) {
      queue.stage = queue.entries.size();
      queue.leaves.clear();
    }
    for (int position = 0; position < walk.size(); ++position) {
      Node& node = walk[position];
      if (!node.is_leaf()) continue;
      queue.leaves.push_back(&node);
      node.is_retired = strides && node.storage == storage && coincide(node.window(), place);
    }
    queue.nodes += walk.size() + 1;
  }
  if (strides) become_leaf(root, storage, place.offset, *strides, true);
  store->storage = storage;
  ++storage->queued_stores;
  storage->indices = {};
  queue.has_stores = true;
  const bool is_lone = std::exchange(queue.last_store_elements, elements) != elements;
  queue.lone_stores = is_lone ? std::min(queue.lone_stores + 1, most_lone_stores) : 0;
  change_queue(queue, [&] { queue.entries.emplace_back(std::move(store)); });
  return true;
}

bool can_end_stage(Device& device, const Window& place) {
  const Queue& queue = queue_of(device);
  return queue.stage < queue.entries.size() && has_room(queue, 0) && can_start_stage(queue, place);
}

void end_stage(Device& device) {
  Queue& queue = queue_of(device);
  queue.stage = queue.entries.size();
  Walk walk;
  for (const Array& entry : queue.entries) walk.add(entry.node());
  // Those that come from the queue, and from nodes that nothing else can see.
  std::array<int, most_queued_nodes + 1> references{};
  for (int position = walk.size() - 1; position >= 0; --position) {
    Node& node = walk[position];
    if (node.operation.kind != Kind::store && walk.references(position) > references[position])
      continue;
    node.is_retired = node.is_leaf();
    for (const NodeRef& input : node.inputs) {
      if (input) ++references[input->walk_position];
    }
  }
}

}  // namespace kiln
