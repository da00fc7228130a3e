// Handles that carry a generation, so that a released or made-up one is an error and not a crash.
#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "base/brief_mutex.h"
#include "base/error.h"

namespace kiln::api {

// A handle is a tag byte, a 32-bit generation and a 24-bit slot. Finding one takes no lock.
template <class Object>
class HandleTable {
 public:
  explicit HandleTable(uint8_t tag) : tag_(tag) {}

  template <class... Arguments>
  void* add(Arguments&&... arguments) {
    Slot& slot = claim();
    slot.object.emplace(std::forward<Arguments>(arguments)...);
    const uint64_t handle =
        uint64_t{tag_} << 56 | uint64_t{++slot.generation} << slot_bits | slot.number;
    slot.handle.store(handle, std::memory_order_release);
    return std::bit_cast<void*>(handle);
  }

  // Null unless the handle is live.
  Object* find(const void* handle) const {
    Slot* slot = slot_of(handle);
    const bool is_live =
        slot != nullptr && slot->handle.load(std::memory_order_acquire) == bits(handle);
    return is_live ? &*slot->object : nullptr;
  }

  // Fails unless the handle is live. `kind` is such as "an event".
  Object& at(const void* handle, const char* name, const char* kind) const {
    if (Object* found = find(handle)) return *found;
    fail(Error::argument, "{} is {}, which has been released or is not {}", name, handle, kind);
  }

  // False unless the handle was live.
  bool remove(const void* handle) {
    Slot* slot = slot_of(handle);
    uint64_t expected = bits(handle);
    if (slot == nullptr || !slot->handle.compare_exchange_strong(expected, 0)) return false;
    slot->object.reset();
    const std::lock_guard lock(mutex_);
    slot->next_free = std::exchange(free_, slot);
    return true;
  }

 private:
  static constexpr int slot_bits = 24;
  static constexpr uint32_t page_size = 4096;

  struct Slot {
    std::atomic<uint64_t> handle = 0;
    uint32_t number = 0;
    uint32_t generation = 0;
    Slot* next_free = nullptr;
    std::optional<Object> object;
  };
  using Page = std::array<Slot, page_size>;

  static uint64_t bits(const void* handle) { return std::bit_cast<uint64_t>(handle); }

  Slot* slot_of(const void* handle) const {
    const uint64_t number = bits(handle) % (uint64_t{1} << slot_bits);
    Page* page = pages_[number / page_size].load(std::memory_order_acquire);
    return page == nullptr || handle == nullptr ? nullptr : &(*page)[number % page_size];
  }

  Slot& claim() {
    const std::lock_guard lock(mutex_);
    if (free_ != nullptr) return *std::exchange(free_, free_->next_free);
    if (used_ == pages_.size() * page_size) {
      fail(Error::no_memory, "{} handles are live, which is the limit. Are they being released?",
           used_);
    }
    if (used_ % page_size == 0) pages_[used_ / page_size] = new Page;
    Slot& slot = (*pages_[used_ / page_size].load())[used_ % page_size];
    slot.number = used_++;
    return slot;
  }

  uint8_t tag_;
  BriefMutex mutex_;
  std::array<std::atomic<Page*>, (1 << slot_bits) / page_size> pages_{};
  Slot* free_ = nullptr;
  uint32_t used_ = 0;
};

}  // namespace kiln::api
