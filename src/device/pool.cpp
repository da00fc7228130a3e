#include "device/pool.h"

#include "base/error.h"
#include "device/device.h"

namespace kiln {
namespace {

constexpr size_t size_step = 1024;
constexpr size_t max_cached_buffers = 1000;
constexpr size_t small_cache = size_t{64} << 20;

}  // namespace

void Pool::count_taken(size_t bytes) {
  use_.bytes_in_use += bytes;
  ++use_.buffers_in_use;
  use_.peak_bytes = std::max(use_.peak_bytes, use_.bytes_in_use);
  most_ever_used_ = std::max(most_ever_used_, use_.bytes_in_use);
  if (use_.bytes_in_use > std::max(device_.info().memory / 16, least_since_relief_ / 4 * 5)) {
    is_pressed_ = true;
  }
}

void Pool::note_relief() {
  const std::lock_guard lock(mutex_);
  least_since_relief_ = use_.bytes_in_use;
  is_pressed_ = false;
}

void* Pool::take(size_t bytes) {
  std::unique_lock lock(mutex_);
  if (const auto list = cached_.find(bytes); list != cached_.end() && !list->second.empty()) {
    void* memory = list->second.back();
    list->second.pop_back();
    use_.bytes_cached -= bytes;
    --use_.buffers_cached;
    count_taken(bytes);
    return memory;
  }
  // A program whose sizes keep changing would otherwise fill the device with buffers it never
  // asks for again.
  const bool is_hoarding = use_.bytes_cached > std::max(2 * most_ever_used_, small_cache) ||
                           use_.buffers_cached >= max_cached_buffers;
  lock.unlock();
  if (is_hoarding) trim();
  void* memory = device_.allocate(bytes);
  if (memory == nullptr) {
    trim();
    memory = device_.allocate(bytes);
  }
  lock.lock();
  if (memory == nullptr) {
    fail(Error::no_memory, "{} has no room for {} bytes: arrays use {} of its {}", device_, bytes,
         use_.bytes_in_use, device_.info().memory);
  }
  count_taken(bytes);
  return memory;
}

void Pool::give_back(void* memory, size_t bytes) {
  const std::lock_guard lock(mutex_);
  cached_[bytes].push_back(memory);
  use_.bytes_in_use -= bytes;
  --use_.buffers_in_use;
  least_since_relief_ = std::min(least_since_relief_, use_.bytes_in_use);
  use_.bytes_cached += bytes;
  ++use_.buffers_cached;
}

void Pool::trim() {
  decltype(cached_) unwanted;
  {
    const std::lock_guard lock(mutex_);
    unwanted.swap(cached_);
    use_.bytes_cached = use_.buffers_cached = 0;
  }
  for (const auto& [bytes, list] : unwanted) {
    for (void* memory : list) device_.release(memory);
  }
}

MemoryUse Pool::use() const {
  const std::lock_guard lock(mutex_);
  return use_;
}

void Pool::reset_peak() {
  const std::lock_guard lock(mutex_);
  use_.peak_bytes = use_.bytes_in_use;
}

Buffer::Buffer(Device& device, size_t bytes)
    : pool_(device.pool()),
      bytes_(std::max((bytes + size_step - 1) / size_step, size_t{1}) * size_step),
      memory_(pool_.take(bytes_)) {}

}  // namespace kiln
