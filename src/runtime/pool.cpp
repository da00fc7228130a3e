#include "runtime/pool.h"

#include "platform/settings.h"
#include "runtime/device.h"
#include "runtime/lender.h"

namespace kiln {

std::string describe(const Pool& pool) {
  return text("{}{}", pool.space() == Space::pinned ? "the pinned memory of " : "", pool.device());
}

bool Pool::has_addresses() const {
  return space_ == Space::pinned || device_.target().has_addresses;
}

void* Pool::allocate_natively(size_t bytes) {
  if (bytes > SIZE_MAX / 2) return nullptr;
  const size_t padded = (std::max<size_t>(bytes, 1) + widest_access - 1) & -widest_access;
  void* memory = device_.allocate(space_, padded);
  if (settings().traces_memory) note("allocated {} bytes at {} in {}", padded, memory, *this);
  return memory;
}

void Pool::release_natively(void* memory) noexcept {
  if (settings().traces_memory) note("freed {} in {}", memory, *this);
  device_.release(space_, memory);
}

void Pool::set_manager(MemoryManager* manager) {
  device_.order().join_soon();
  const std::lock_guard lock(guests_mutex_);
  if (manager == &lender()) {
    for (Buffer* guest : guests_) guest->manager_ = manager;
    guests_.clear();
    manager_ = &free_lists_;
    return;
  }
  while (!guests_.empty()) {
    Buffer& guest = **guests_.begin();
    const Block home = free_lists_.take(*this, static_cast<int64_t>(guest.bytes()), 1);
    device_.copy({home.memory}, {guest.memory()}, guest.bytes());
    device_.wait();
    bytes_in_use_ += home.bytes - guest.bytes();
    std::exchange(guest.manager_, &free_lists_)
        ->give_back(*this, std::exchange(guest.block_, home));
    guests_.erase(&guest);
  }
  free_lists_.trim(*this);
  manager_ = manager != nullptr ? manager : &free_lists_;
}

size_t Pool::growth(size_t incoming) const {
  const size_t total = bytes_in_use_ + incoming;
  const size_t least = least_since_settled_;
  return total > least + least / 4 ? total - least : 0;
}

bool Pool::is_guest(const Buffer& buffer) const {
  return buffer.manager_ != &free_lists_ && buffer.manager_ != &lender();
}

// The peak and the least are only advice, so a race between threads may blur them.
void Pool::enrol(Buffer& buffer) {
  const size_t total = bytes_in_use_ += buffer.bytes();
  if (total > peak_bytes_) peak_bytes_.store(total, std::memory_order_relaxed);
  if (!is_guest(buffer)) return;
  try {
    const std::lock_guard lock(guests_mutex_);
    guests_.insert(&buffer);
  } catch (const std::bad_alloc&) {
    dismiss(buffer);
    throw;
  }
}

void Pool::dismiss(Buffer& buffer) noexcept {
  const size_t total = bytes_in_use_ -= buffer.bytes();
  if (total < least_since_settled_) least_since_settled_.store(total, std::memory_order_relaxed);
  if (is_guest(buffer)) {
    const std::lock_guard lock(guests_mutex_);
    guests_.erase(&buffer);
  }
  buffer.manager_->give_back(*this, buffer.block_);
}

Buffer::Buffer(Device& device, int64_t count, int element_size)
    : pool_(device.pool()),
      manager_(&pool_.manager()),
      block_(manager_->take(pool_, count, element_size)) {
  pool_.enrol(*this);
}

Buffer::Buffer(Device& device, Block block, Ownership ownership)
    : pool_(device.pool()),
      manager_(ownership == Ownership::taken ? &pool_.manager() : &lender()),
      block_(block) {
  device.check_foreign(block);
  manager_->adopt(pool_, block);
  pool_.enrol(*this);
}

}  // namespace kiln
