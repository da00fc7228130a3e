// Where kernels record a fault in their data, such as a stray index, for the next wait to raise.
// So a correct program never waits for a check.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "runtime/library_call.h"

namespace kiln {

class Device;

class FaultLog {
 public:
  // All zeros, unless there was a fault.
  using Record = std::array<int64_t, 4>;
  // Throws the error that a record stands for.
  using Report = std::function<void(const Record&)>;

  explicit FaultLog(Device& device) : device_(device) {}

  // `launch` gets a clean record in memory that its kernel can write. A device whose launches are
  // over when they return raises the fault at once.
  void watch(const std::function<void(Address)>& launch, Report report);

  bool is_watching() const { return is_watching_.load(std::memory_order_relaxed); }
  // Waits for the launches that are watched, and throws the first one's fault.
  void raise();

  uint64_t raised() const { return raised_; }

  static constexpr int capacity = 1024;

 private:
  struct Watch {
    int slot;
    Report report;
  };

  int claim_slot();
  Address address_of(int slot) const { return {memory_, slot * sizeof(Record)}; }
  // If kernels can write to pinned memory, looking at a record needs no transfer.
  bool is_on_host() const;
  void clear(int first, int count);

  Device& device_;
  std::mutex mutex_;
  void* memory_ = nullptr;
  std::vector<int> free_slots_;
  std::vector<Watch> watches_;
  std::atomic<bool> is_watching_ = false;
  std::atomic<uint64_t> raised_ = 0;
};

}  // namespace kiln
