// Keeps the order between a device's streams. Each buffer remembers which streams last wrote and
// read it, and a command on another stream first waits for those. The host never does.
//
// An *epoch* is a run of commands on one stream. It gets an event when the next command goes to
// another, so a wait covers little more than it must.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "runtime/event.h"

namespace kiln {

class Device;

class StreamOrder {
 public:
  explicit StreamOrder(Device& device) : device_(device) {}

  // Whether the device has any stream but its own. Until then nothing is tracked.
  bool is_needed() const { return is_needed_.load(); }

  void add(std::shared_ptr<void> queue);
  // Its work is over.
  void remove(NativeQueue queue);
  // Without the device's own.
  std::vector<std::shared_ptr<void>> queues() const;

  // These two stand around each command.
  void before(NativeQueue queue, std::span<const MemoryAccess> accesses);
  void after(NativeQueue queue, std::span<const MemoryAccess> accesses);

  // Every stream's later work waits for every stream's work so far, the program's own included.
  void join();
  // The same, before the next command. Any lock may be held.
  void join_soon() noexcept { must_join_ = true; }
  // The program may use such memory on any stream, so its commands have a join on each side.
  void set_exposed(void* memory, bool is_exposed);

  // Whether this stream could write the memory without waiting for another.
  bool is_idle(NativeQueue queue, void* memory) const;

  // Waits for the asynchronous transfers whose host memory is in this one's way.
  void await_host_memory(NativeQueue queue, const Transfer& transfer);
  // `owner` is kept until the transfer is over.
  void note_under_way(NativeQueue queue, const Transfer& transfer, std::shared_ptr<void> owner);
  void await_transfers();
  void forget_finished_transfers();

 private:
  struct Epoch {
    NativeQueue queue;
    EventRef end;  // Null while it is open.
  };
  using EpochRef = std::shared_ptr<const Epoch>;
  struct Uses {
    EpochRef write;
    std::vector<EpochRef> reads;  // The last of each stream since then.
  };
  struct TransferUnderWay {
    NativeQueue queue;
    Transfer transfer;
    EventRef end;
    std::shared_ptr<void> owner;
  };

  bool needs_joins(std::span<const MemoryAccess> accesses);
  // These need `mutex_`.
  void enter(NativeQueue queue);
  void close_epoch();
  void join_queues();
  bool is_idle(NativeQueue queue, const Uses& uses) const;

  Device& device_;
  std::atomic<bool> is_needed_ = false;
  std::atomic<bool> must_join_ = false;

  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<void>> queues_;
  std::shared_ptr<Epoch> open_;
  std::unordered_map<void*, Uses> uses_;
  size_t uses_before_pruning_ = 0;

  std::mutex transfers_mutex_;
  std::deque<TransferUnderWay> transfers_;

  std::mutex exposed_mutex_;
  std::unordered_multiset<void*> exposed_;
};

}  // namespace kiln
