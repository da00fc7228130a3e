#include "runtime/stream_order.h"

#include "base/interrupt.h"
#include "runtime/device.h"

namespace kiln {
namespace {

constexpr size_t least_pruned_uses = 4096;
// Each new transfer is compared with them all.
constexpr size_t most_transfers_under_way = 256;

// An interrupt's handler may call Kiln, so none runs under a lock.
class Locked {
 public:
  explicit Locked(std::mutex& mutex) : lock_(mutex) {}

 private:
  InterruptsHeld held_;
  std::lock_guard<std::mutex> lock_;
};

bool conflict(const Transfer& a, const Transfer& b) {
  return (a.kind == Transfer::download || b.kind == Transfer::download) &&
         a.host() < b.host() + b.bytes && b.host() < a.host() + a.bytes;
}

}  // namespace

// A command that began untracked is either before this mark, or finds `is_needed` as it ends.
void StreamOrder::add(std::shared_ptr<void> queue) {
  device_.submit_all();
  const Locked lock(mutex_);
  queues_.reserve(queues_.size() + 1);
  is_needed_ = true;
  try {
    device_.follow(queue.get(), *device_.mark(nullptr));
  } catch (...) {
    is_needed_ = !queues_.empty();
    throw;
  }
  queues_.push_back(std::move(queue));
}

void StreamOrder::remove(NativeQueue queue) {
  const Locked lock(mutex_);
  const auto found = std::ranges::find(queues_, queue, [](const auto& each) { return each.get(); });
  const std::shared_ptr<void> leaving = std::move(*found);
  queues_.erase(found);
  if (!queues_.empty()) return close_epoch();
  is_needed_ = false;
  uses_.clear();
  open_.reset();
}

std::vector<std::shared_ptr<void>> StreamOrder::queues() const {
  if (!is_needed()) return {};
  const Locked lock(mutex_);
  return queues_;
}

void StreamOrder::close_epoch() {
  if (open_ && open_.use_count() > 1) open_->end = device_.mark(open_->queue);
  open_.reset();
}

void StreamOrder::enter(NativeQueue queue) {
  if (open_ && open_->queue == queue) return;
  close_epoch();
  open_ = std::make_shared<Epoch>(Epoch{queue, nullptr});
}

void StreamOrder::join_queues() {
  for (const auto& queue : queues_) device_.follow(nullptr, *device_.mark(queue.get()));
  const EventRef all = device_.mark(nullptr);
  for (const auto& queue : queues_) device_.follow(queue.get(), *all);
  uses_.clear();
}

void StreamOrder::join() {
  if (!is_needed()) return;
  const Locked lock(mutex_);
  join_queues();
}

// The blocks of a program's own manager may overlap, whatever their addresses.
bool StreamOrder::needs_joins(std::span<const MemoryAccess> accesses) {
  if (!device_.pool().has_own_manager()) return true;
  const std::lock_guard lock(exposed_mutex_);
  return std::ranges::any_of(
      accesses, [&](const MemoryAccess& access) { return exposed_.contains(access.memory); });
}

void StreamOrder::before(NativeQueue queue, std::span<const MemoryAccess> accesses) {
  if (!is_needed()) return;
  const Locked lock(mutex_);
  if (must_join_.exchange(false) || needs_joins(accesses)) {
    try {
      join_queues();
    } catch (...) {
      must_join_ = true;
      throw;
    }
  }
  enter(queue);
  const auto is_own = [&](const EpochRef& epoch) { return epoch->queue == queue; };
  const auto await = [&](const EpochRef& epoch) {
    if (epoch && !is_own(epoch)) device_.follow(queue, *epoch->end);
  };
  for (const MemoryAccess& access : accesses) {
    const auto found = uses_.find(access.memory);
    if (found == uses_.end()) continue;
    const Uses& uses = found->second;
    // A stream that has read it has waited for the write already.
    if (std::ranges::none_of(uses.reads, is_own)) await(uses.write);
    if (access.writes) std::ranges::for_each(uses.reads, await);
  }
}

void StreamOrder::after(NativeQueue queue, std::span<const MemoryAccess> accesses) {
  if (!is_needed()) return;
  const Locked lock(mutex_);
  try {
    if (needs_joins(accesses)) return join_queues();
    enter(queue);
    if (uses_.size() > uses_before_pruning_ + least_pruned_uses) {
      // No stream has this address, so only finished work passes.
      std::erase_if(uses_, [&](const auto& entry) { return is_idle(this, entry.second); });
      uses_before_pruning_ = 2 * uses_.size();
    }
    for (const MemoryAccess& access : accesses) {
      if (access.memory == nullptr) continue;
      Uses& uses = uses_[access.memory];
      if (access.writes) {
        uses = {open_, {}};
      } else {
        std::erase_if(uses.reads, [&](const EpochRef& epoch) { return epoch->queue == queue; });
        uses.reads.push_back(open_);
      }
    }
  } catch (const std::exception&) {
    // The command stands, so it must not seem to have failed.
    must_join_ = true;
  }
}

void StreamOrder::set_exposed(void* memory, bool is_exposed) {
  const std::lock_guard lock(exposed_mutex_);
  if (is_exposed) {
    exposed_.insert(memory);
  } else if (const auto found = exposed_.find(memory); found != exposed_.end()) {
    exposed_.erase(found);
  }
  // The program's own work on it may still be under way.
  if (!is_exposed) join_soon();
}

bool StreamOrder::is_idle(NativeQueue queue, const Uses& uses) const {
  const auto is_no_obstacle = [&](const EpochRef& epoch) {
    return !epoch || epoch->queue == queue || (epoch->end && epoch->end->is_over());
  };
  const bool has_followed_write =
      std::ranges::any_of(uses.reads, [&](const EpochRef& epoch) { return epoch->queue == queue; });
  return (has_followed_write || is_no_obstacle(uses.write)) &&
         std::ranges::all_of(uses.reads, is_no_obstacle);
}

bool StreamOrder::is_idle(NativeQueue queue, void* memory) const {
  const Locked lock(mutex_);
  const auto found = uses_.find(memory);
  return found == uses_.end() || is_idle(queue, found->second);
}

void StreamOrder::forget_finished_transfers() {
  const Locked lock(transfers_mutex_);
  while (!transfers_.empty() && transfers_.front().end->is_over()) transfers_.pop_front();
}

void StreamOrder::await_host_memory(NativeQueue queue, const Transfer& transfer) {
  if (!is_needed()) return;
  forget_finished_transfers();
  std::vector<EventRef> obstacles;
  {
    const Locked lock(transfers_mutex_);
    if (transfers_.size() >= most_transfers_under_way) obstacles.push_back(transfers_.front().end);
    for (const TransferUnderWay& other : transfers_) {
      const bool is_in_order = transfer.is_asynchronous && other.queue == queue;
      if (!is_in_order && conflict(transfer, other.transfer)) obstacles.push_back(other.end);
    }
  }
  for (const EventRef& event : obstacles) event->wait();
}

void StreamOrder::note_under_way(NativeQueue queue, const Transfer& transfer,
                                 std::shared_ptr<void> owner) {
  try {
    EventRef end = device_.mark(queue);
    const Locked lock(transfers_mutex_);
    transfers_.push_back({queue, transfer, std::move(end), nullptr});
    transfers_.back().owner = std::move(owner);  // Last, since a failure must not let go of it.
  } catch (const std::exception&) {
    device_.finish(queue);
  }
}

void StreamOrder::await_transfers() {
  std::vector<EventRef> ends;
  {
    const Locked lock(transfers_mutex_);
    for (const TransferUnderWay& each : transfers_) ends.push_back(each.end);
  }
  for (const EventRef& event : ends) event->wait();
  forget_finished_transfers();
}

}  // namespace kiln
