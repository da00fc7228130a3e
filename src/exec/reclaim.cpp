#include "exec/reclaim.h"

#include <unordered_map>

#include "base/error.h"
#include "compiler/fusion/store_policy.h"
#include "exec/call.h"
#include "exec/evaluate.h"
#include "exec/queue.h"
#include "exec/tracing.h"

namespace kiln {
namespace {

using store_policy::Need;
using store_policy::pins_memory;
using store_policy::room_of;

// A search waits for this much growth, and for more if the last one was long.
constexpr size_t least_growth = size_t{16} << 20;
constexpr size_t growth_per_visit = 256;
std::atomic<size_t> last_visits = 0;

struct Dependent {
  NodeRef node;
  double pinned_bytes;  // Its share of each buffer, by its size among all that need that buffer.
};

// The held arrays that are lazy or slices, newest first.
class Search {
 public:
  explicit Search(const Device& device) {
    for (const NodeRef& node : held_lazy_nodes(device)) add_lazy(node);
    for (const auto& storage : sliced_storages()) add_slices(*storage, device);
    last_visits = visits_;
  }

  std::vector<Dependent> dependents() {
    std::vector<Dependent> result;
    for (auto& [node, storages] : readers_) {
      double times = 0;
      for (const Storage* storage : storages)
        times += static_cast<double>(storage->bytes) / demand_on(*storage);
      const double pinned = times * static_cast<double>(room_of(*node));
      if (times >= 1) result.push_back({std::move(node), pinned});
    }
    return result;
  }

 private:
  // The total size of the held arrays that need it.
  double& demand_on(const Storage& storage) {
    const auto [known, is_new] = demands_.try_emplace(&storage);
    if (!is_new) return known->second;
    const std::vector<NodeRef> leaves = leaves_of(storage);
    for (const NodeRef& leaf : leaves) {
      if (leaf->handles > 0) known->second += static_cast<double>(room_of(*leaf));
    }
    visits_ += leaves.size();
    return known->second;
  }

  void add_lazy(const NodeRef& node) {
    const Walk walk(node);
    visits_ += walk.size();
    std::vector<const Storage*> storages;
    for (int position = 0; position < walk.size(); ++position) {
      const Storage* storage = walk[position].storage.get();
      if (storage == nullptr || std::ranges::count(storages, storage) > 0) continue;
      storages.push_back(storage);
      demand_on(*storage) += static_cast<double>(room_of(*node));
    }
    readers_.emplace_back(node, std::move(storages));
  }

  void add_slices(const Storage& storage, const Device& device) {
    if (storage.is_exposed || demand_on(storage) >= static_cast<double>(storage.bytes)) return;
    for (NodeRef& leaf : leaves_of(storage)) {
      if (leaf->handles > 0 && &leaf->device == &device)
        readers_.emplace_back(std::move(leaf), std::vector{&storage});
    }
  }

  std::vector<std::pair<NodeRef, std::vector<const Storage*>>> readers_;
  std::unordered_map<const Storage*, double> demands_;
  size_t visits_ = 0;
};

// `is_wanted` is asked under the graph's lock.
template <class Predicate>
void detach_if(const Array& view, const char* reason, const Predicate& is_wanted) {
  Layout layout;
  {
    const NoGradScope no_grad;
    const Array own = copy(view);
    evaluate(own, reason);
    layout = layout_of(own);
  }
  const auto lock = lock_graph();
  if (is_wanted()) become_leaf(*view.node(), std::move(layout.storage), 0, layout.strides);
}

void settle_one(const Array& array) {
  if (!current_layout(array)) return evaluate(array, pins_memory);
  // A call that is using the slice may have noted where it lies.
  const auto is_only_held = [&] {
    return array.node().use_count() == array.node()->handles + 1 && !array.node()->is_exposed;
  };
  auto lock = lock_graph();
  if (!is_only_held()) return;
  lock.unlock();
  detach_if(array, pins_memory, is_only_held);
}

bool needs_call(const NodeRef& node) {
  const auto lock = lock_graph();
  const Walk walk(node);
  for (int position = 0; position < walk.size(); ++position) {
    if (walk[position].operation.kind >= Kind::call) return true;
  }
  return false;
}

// False if there was nothing to do.
bool settle(Device& device, Need need) {
  thread_local bool is_busy = false;
  if (is_flushing_stores() || std::exchange(is_busy, true)) return false;
  const auto finish = [](bool* flag) { *flag = false; };
  const std::unique_ptr<bool, decltype(finish)> guard(&is_busy);

  auto lock = lock_graph();
  std::vector<Dependent> dependents = Search(device).dependents();
  lock.unlock();
  // With no room, the smallest are the likeliest to find some.
  if (need == Need::dire) {
    std::ranges::stable_sort(dependents, {},
                             [](const Dependent& each) { return room_of(*each.node); });
  }
  bool has_settled = false;
  for (Dependent& dependent : dependents) {
    if (!store_policy::is_worth_settling(*dependent.node,
                                         static_cast<Index>(dependent.pinned_bytes), need))
      continue;
    if (is_inside_call() && needs_call(dependent.node)) continue;
    try {
      settle_one(Array(std::move(dependent.node)));
      has_settled = true;
    } catch (const Failure& failure) {
      // Nobody has asked for it yet.
      if (failure.code() != Error::no_memory) throw;
    }
  }
  return has_settled;
}

}  // namespace

void bound_memory(Device& device, Index incoming_bytes) {
  Pool& pool = device.pool();
  const size_t growth = pool.growth(incoming_bytes);
  if (growth == 0) return;
  const bool is_pressed = pool.manager().is_pressed(pool);
  if (!is_pressed && growth < std::max(least_growth, growth_per_visit * last_visits)) return;
  // The evaluations on the way then see no growth.
  pool.note_settled(incoming_bytes);
  settle(device, is_pressed ? Need::pressing : Need::little);
  pool.note_settled(incoming_bytes);
}

void release_memory(Device& device) {
  flush_queue(device);
  settle(device, Need::little);
  device.pool().trim();
}

std::shared_ptr<Storage> new_storage(Device& device, DType type, Index count) {
  try {
    return std::make_shared<Storage>(device, type, count);
  } catch (const Failure& failure) {
    if (failure.code() != Error::no_memory || !settle(device, Need::dire)) throw;
  }
  return std::make_shared<Storage>(device, type, count);
}

void detach(const Array& view, const char* reason) {
  detach_if(view, reason, [] { return true; });
}

}  // namespace kiln
