// Memory that the user allocates, and the memory of arrays in the user's hands.
#include "af/device.h"
#include "af/internal.h"
#include "api/c/entry.h"
#include "backends/registry.h"
#include "exec/exposure.h"
#include "exec/queue.h"
#include "exec/reclaim.h"
#include "exec/update.h"

namespace kiln::api {
namespace {

size_t to_bytes(dim_t bytes) {
  if (bytes < 0) fail(Error::argument, "bytes is {}, but must not be negative", bytes);
  return bytes;
}

void* lend(Space space, dim_t bytes) {
  Pool& pool = active_device().pool(space);
  return to_bytes(bytes) == 0 ? nullptr : pool.manager().lend(pool, bytes);
}

// It may have been allocated while another device or manager was active.
void take_back(Space space, void* memory) {
  if (memory == nullptr) return;
  const std::vector<Device*> devices = devices_of(active_device().info().backend);
  for (Device* device : devices) {
    if (space == Space::pinned) device->order().await_transfers();
  }
  for (Device* device : devices) {
    Pool& pool = device->pool(space);
    if (pool.free_lists().has_lent(memory)) return pool.free_lists().take_back(pool, memory);
  }
  Pool& pool = active_device().pool(space);
  pool.manager().take_back(pool, memory);
}

// On OpenCL, af_alloc_device gives the address of a cl_mem, which is kept here.
class Boxes {
 public:
  void* add(void* memory) {
    auto box = std::make_unique<void*>(memory);
    void* const address = box.get();
    const std::lock_guard lock(mutex_);
    boxes_.emplace(address, std::move(box));
    return address;
  }

  // Any other pointer stands for itself.
  void* memory_of(void* pointer) {
    const std::lock_guard lock(mutex_);
    const auto found = boxes_.find(pointer);
    return found != boxes_.end() ? *found->second : pointer;
  }

  void remove(void* pointer) {
    const std::lock_guard lock(mutex_);
    boxes_.erase(pointer);
  }

 private:
  std::mutex mutex_;
  std::map<void*, std::unique_ptr<void*>> boxes_;
};

Boxes& boxes() {
  static auto* const only = new Boxes;
  return *only;
}

FreeLists& own_manager() {
  Pool& pool = active_device().pool();
  if (!pool.has_own_manager())
    fail(Error::not_supported, "{} has the program's own memory manager, so only that knows", pool);
  return pool.free_lists();
}

void lock(af_array arr) {
  const Array& array = held(arr).array();
  if (!array.is_empty()) expose(array).storage->buffer.set_locked(true);
}

void unlock(af_array arr) {
  if (const auto storage = storage_of(held(arr).array())) {
    storage->buffer.set_locked(false);
    conceal(*storage);
  }
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_alloc_host(void** ptr, dim_t bytes) {
  return entry(ptr, [&] {
    void* memory = std::malloc(std::max<size_t>(to_bytes(bytes), 1));
    if (memory == nullptr) fail(Error::no_memory, "the host has no room for {} bytes", bytes);
    return memory;
  });
}

af_err af_free_host(void* ptr) {
  return entry([&] { std::free(ptr); });
}

af_err af_alloc_device(void** ptr, dim_t bytes) {
  return entry(ptr, [&] {
    void* const memory = lend(Space::device, bytes);
    return memory == nullptr || active_device().pool().has_addresses() ? memory
                                                                       : boxes().add(memory);
  });
}
af_err af_alloc_device_v2(void** ptr, dim_t bytes) {
  return entry(ptr, [&] { return lend(Space::device, bytes); });
}
af_err af_alloc_pinned(void** ptr, dim_t bytes) {
  return entry(ptr, [&] { return lend(Space::pinned, bytes); });
}
af_err af_free_device(void* ptr) {
  return entry([&] {
    take_back(Space::device, boxes().memory_of(ptr));
    boxes().remove(ptr);
  });
}
af_err af_free_device_v2(void* ptr) {
  return entry([&] { take_back(Space::device, ptr); });
}
af_err af_free_pinned(void* ptr) {
  return entry([&] { take_back(Space::pinned, ptr); });
}

af_err af_device_array(af_array* arr, void* data, unsigned ndims, const dim_t* dims,
                       af_dtype type) {
  return entry(arr, [&] {
    const Shape shape = filled_shape(ndims, dims);
    require_pointer(data, "data");
    return adopt(active_device(), to_dtype(type), shape, boxes().memory_of(data));
  });
}

af_err af_get_device_ptr(void** ptr, af_array arr) {
  return entry(ptr, [&]() -> void* {
    if (held(arr).array().is_empty()) return nullptr;
    modify(arr, "arr", make_private);
    lock(arr);
    return storage_of(held(arr).array())->buffer.memory();
  });
}

af_err af_get_raw_ptr(void** ptr, af_array arr) {
  return entry(ptr, [&] {
    const Array& array = held(arr).array();
    return array.is_empty() ? nullptr : expose(array).storage->buffer.memory();
  });
}

af_err af_lock_array(af_array arr) {
  return entry([&] { lock(arr); });
}
af_err af_lock_device_ptr(af_array arr) {
  return entry([&] { lock(arr); });
}
af_err af_unlock_array(af_array arr) {
  return entry([&] { unlock(arr); });
}
af_err af_unlock_device_ptr(af_array arr) {
  return entry([&] { unlock(arr); });
}

af_err af_is_locked_array(bool* res, af_array arr) {
  return entry(res, [&] {
    const auto storage = storage_of(held(arr).array());
    return storage && storage->buffer.is_locked();
  });
}

af_err af_device_mem_info(size_t* alloc_bytes, size_t* alloc_buffers, size_t* lock_bytes,
                          size_t* lock_buffers) {
  return entry([&] {
    flush_queue(active_device());
    const MemoryUse use = own_manager().use();
    if (alloc_bytes != nullptr) *alloc_bytes = use.bytes_in_use + use.bytes_cached;
    if (alloc_buffers != nullptr) *alloc_buffers = use.buffers_in_use + use.buffers_cached;
    if (lock_bytes != nullptr) *lock_bytes = use.bytes_in_use;
    if (lock_buffers != nullptr) *lock_buffers = use.buffers_in_use;
  });
}

af_err af_print_mem_info(const char* msg, int device_id) {
  return entry([&] {
    Pool& pool = device_numbered(device_id).pool();
    pool.manager().print(pool, msg != nullptr ? msg : "");
  });
}

af_err af_device_gc() {
  return entry([] {
    release_memory(active_device());
    Pool& pinned = active_device().pool(Space::pinned);
    pinned.free_lists().trim(pinned);
  });
}

af_err af_set_mem_step_size(size_t step_bytes) {
  return entry([&] {
    constexpr size_t largest = size_t{1} << 40;
    if (step_bytes == 0 || step_bytes > largest)
      fail(Error::argument, "step_bytes is {}, but must be from 1 to {}", step_bytes, largest);
    own_manager();
    for (Device* device : devices_of(active_device().info().backend))
      device->pool().free_lists().set_step(step_bytes);
  });
}

af_err af_get_mem_step_size(size_t* step_bytes) {
  return entry(step_bytes, [] { return own_manager().step(); });
}
