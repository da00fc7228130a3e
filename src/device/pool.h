// Free lists above a device's allocator, which is slow and may wait for the device.
#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace kiln {

class Device;

struct MemoryUse {
  size_t bytes_in_use = 0;
  size_t buffers_in_use = 0;
  size_t bytes_cached = 0;
  size_t buffers_cached = 0;
  size_t peak_bytes = 0;  // In use, since the last reset.
};

class Pool {
 public:
  explicit Pool(Device& device) : device_(device) {}

  // Returns every cached buffer to the device.
  void trim();
  MemoryUse use() const;
  void reset_peak();

  // Whether much memory is in use, and much more than after the last attempt to free some.
  bool is_pressed() const { return is_pressed_.load(std::memory_order_relaxed); }
  void note_relief();

 private:
  friend class Buffer;
  void* take(size_t bytes);
  void give_back(void* memory, size_t bytes);
  void count_taken(size_t bytes);

  Device& device_;
  mutable std::mutex mutex_;
  std::unordered_map<size_t, std::vector<void*>> cached_;
  MemoryUse use_;
  size_t most_ever_used_ = 0;
  size_t least_since_relief_ = 0;
  std::atomic<bool> is_pressed_ = false;
};

// Uninitialised device memory, which goes back to its pool. Since a device works in order, that is
// safe while kernels that use it are still queued.
class Buffer {
 public:
  Buffer(Device& device, size_t bytes);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { pool_.give_back(memory_, bytes_); }

  void* memory() const { return memory_; }
  size_t bytes() const { return bytes_; }

 private:
  Pool& pool_;
  size_t bytes_;
  void* memory_;
};

}  // namespace kiln
