// The memory of one device, or the pinned host memory that serves it.
#pragma once

#include <string>
#include <unordered_set>

#include "runtime/free_lists.h"

namespace kiln {

class Buffer;
class Device;

enum class Space { device, pinned };
// Borrowed memory stays another library's.
enum class Ownership { taken, borrowed };

class Pool {
 public:
  Pool(Device& device, Space space) : device_(device), space_(space) {}

  Device& device() const { return device_; }
  Space space() const { return space_; }
  // Whether memory is named by addresses, as opposed to opaque handles.
  bool has_addresses() const;

  FreeLists& free_lists() { return free_lists_; }
  MemoryManager& manager() const { return *manager_; }
  bool has_own_manager() const { return manager_ == &free_lists_; }
  // Null restores the free lists. Buffers leave a manager that is replaced, since it may shut down.
  void set_manager(MemoryManager* manager);
  void trim() { manager().trim(*this); }

  // For managers. There is room for the widest access at the end, and null means no room at all.
  void* allocate_natively(size_t bytes);
  void release_natively(void* memory) noexcept;

  // Of buffers, whichever manager they came from.
  size_t bytes_in_use() const { return bytes_in_use_; }
  size_t peak_bytes() const { return peak_bytes_; }
  void reset_peak() { peak_bytes_ = bytes_in_use_.load(); }

  // How far this much more would take the memory in use above its least since `note_settled`.
  // 0 if that is under a quarter.
  size_t growth(size_t incoming) const;
  void note_settled(size_t incoming) { least_since_settled_ = bytes_in_use_ + incoming; }

 private:
  friend class Buffer;
  bool is_guest(const Buffer& buffer) const;
  void enrol(Buffer& buffer);
  void dismiss(Buffer& buffer) noexcept;

  Device& device_;
  Space space_;
  FreeLists free_lists_;
  std::atomic<MemoryManager*> manager_ = &free_lists_;
  std::mutex guests_mutex_;
  std::unordered_set<Buffer*> guests_;  // The buffers of a user's manager.
  std::atomic<size_t> bytes_in_use_ = 0;
  std::atomic<size_t> peak_bytes_ = 0;
  std::atomic<size_t> least_since_settled_ = 0;
};

std::string describe(const Pool& pool);

// Device memory that goes back to its manager. Since a device keeps the order of its uses, that is
// safe while kernels that use it are still queued.
class Buffer {
 public:
  // Uninitialised.
  Buffer(Device& device, int64_t count, int element_size);
  // Over memory that the user has.
  Buffer(Device& device, Block block, Ownership ownership);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { pool_.dismiss(*this); }

  void* memory() const { return block_.memory; }
  size_t bytes() const { return block_.bytes; }
  size_t allocated_bytes() const { return manager_->size_of(pool_, block_); }

  // Says that the user knows its address.
  void reveal() { manager_->reveal(pool_, block_); }
  // Locked memory outlives its buffer, until the user frees it.
  void set_locked(bool is_locked) { manager_->set_locked(pool_, block_, is_locked); }
  bool is_locked() const { return manager_->is_locked(pool_, block_); }

 private:
  friend class Pool;

  Pool& pool_;
  MemoryManager* manager_;
  Block block_;
};

// The most that one instruction of a kernel reads or writes.
inline constexpr size_t widest_access = 32;

}  // namespace kiln
