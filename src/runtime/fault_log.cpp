#include "runtime/fault_log.h"

#include <cstring>
#include <thread>

#include "base/error.h"
#include "runtime/device.h"

namespace kiln {

bool FaultLog::is_on_host() const { return device_.pool().has_addresses(); }

void FaultLog::clear(int first, int count) {
  const size_t bytes = count * sizeof(Record);
  if (is_on_host()) {
    std::memset(address_of(first).pointer(), 0, bytes);
  } else {
    device_.upload(address_of(first), std::vector<Record>(count).data(), bytes);
  }
}

int FaultLog::claim_slot() {
  std::unique_lock lock(mutex_);
  if (memory_ == nullptr) {
    // With this room, neither list can fail to take an entry later.
    free_slots_.reserve(capacity);
    watches_.reserve(capacity);
    Pool& pool = device_.pool(is_on_host() ? Space::pinned : Space::device);
    memory_ = pool.allocate_natively(capacity * sizeof(Record));
    if (memory_ == nullptr) fail(Error::no_memory, "{} has no room for a log of faults", pool);
    try {
      clear(0, capacity);
    } catch (...) {
      pool.release_natively(std::exchange(memory_, nullptr));
      throw;
    }
    for (int slot = capacity - 1; slot >= 0; --slot) free_slots_.push_back(slot);
  }
  while (free_slots_.empty()) {
    lock.unlock();
    raise();
    std::this_thread::yield();
    lock.lock();
  }
  const int slot = free_slots_.back();
  free_slots_.pop_back();
  return slot;
}

void FaultLog::watch(const std::function<void(Address)>& launch, Report report) {
  const int slot = claim_slot();
  // A wait may look at the record only once the launch is in the queue, or has failed.
  const auto list = [&](FaultLog* /*same*/) {
    const std::lock_guard lock(mutex_);
    watches_.push_back({slot, std::move(report)});
    is_watching_ = true;
  };
  std::unique_ptr<FaultLog, decltype(list)> guard(this, list);
  launch(address_of(slot));
  guard.reset();
  if (device_.target().kind == TargetKind::cpu) raise();
}

void FaultLog::raise() {
  // The lock stays while it waits, so that every listed launch is over afterwards.
  const std::lock_guard lock(mutex_);
  if (watches_.empty()) return;
  const auto* records = static_cast<const Record*>(memory_);
  std::vector<Record> copies;
  if (is_on_host()) {
    device_.wait();
  } else {
    copies.resize(std::ranges::max_element(watches_, {}, &Watch::slot)->slot + 1);
    device_.download(copies.data(), address_of(0), copies.size() * sizeof(Record));
    records = copies.data();
  }
  Report report;
  Record fault{};
  while (!watches_.empty()) {
    Watch& last = watches_.back();
    if (records[last.slot] != Record{}) {
      fault = records[last.slot];
      clear(last.slot, 1);
      report = std::move(last.report);
    }
    free_slots_.push_back(last.slot);
    watches_.pop_back();
  }
  is_watching_ = false;
  if (!report) return;
  ++raised_;
  report(fault);
}

}  // namespace kiln
