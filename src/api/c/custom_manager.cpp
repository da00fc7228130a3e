#include "api/c/custom_manager.h"

#include "backends/registry.h"
#include "base/error.h"
#include "platform/settings.h"
#include "runtime/lender.h"

namespace kiln::api {
namespace {

thread_local Pool* served = nullptr;

// A buffer may be dropped while another device is active, and the callback must learn which it is.
class Serving {
 public:
  explicit Serving(Pool& pool) : outer_(std::exchange(served, &pool)) {}
  Serving(const Serving&) = delete;
  Serving& operator=(const Serving&) = delete;
  ~Serving() { served = outer_; }

 private:
  Pool* outer_;
};

}  // namespace

template <class Function, class... Arguments>
void CustomManager::call(Pool& pool, const char* name, Function* function,
                         Arguments... arguments) const {
  if (function == nullptr) fail(Error::argument, "the memory manager has no {} callback", name);
  const Serving serving(pool);
  if (const af_err status = function(handle, arguments...); status != AF_SUCCESS) {
    fail(static_cast<Error>(status), "the memory manager's {} callback gave error {} for {}", name,
         static_cast<int>(status), pool);
  }
}

CustomManager* CustomManager::installed(Space space) {
  return dynamic_cast<CustomManager*>(
      &device_at(active_device().info().backend, 0).pool(space).manager());
}

void CustomManager::install(Space space) {
  const Backend backend = active_device().info().backend;
  if (space == Space::pinned && active_device().target().is_host)
    fail(Error::not_supported, "the CPU back end has no pinned memory to manage");
  if (callbacks.alloc == nullptr || callbacks.unlock == nullptr)
    fail(Error::argument, "handle {} needs its alloc and unlock callbacks first", handle);
  if (backend_ && (backend_ != backend || space_ != space))
    fail(Error::argument, "handle {} already manages other memory of the {} back end", handle,
         *backend_);
  if (CustomManager* old = installed(space)) old->uninstall();
  space_ = space;
  if (callbacks.initialize != nullptr) call(current_pool(), "initialize", callbacks.initialize);
  backend_ = backend;
  for (Device* device : devices_of(backend)) device->pool(space).set_manager(this);
}

void CustomManager::uninstall() {
  if (!backend_) return;
  const std::vector<Device*> devices = devices_of(*backend_);
  for (Device* device : devices) device->pool(space_).set_manager(nullptr);
  backend_.reset();
  for (Device* device : devices) {
    if (callbacks.shutdown != nullptr) call(device->pool(space_), "shutdown", callbacks.shutdown);
  }
}

void CustomManager::abandon() {
  if (!backend_) return;
  for (Device* device : devices_of(*backend_)) device->pool(space_).set_manager(&lender());
  backend_.reset();
}

void CustomManager::add(Device& device) {
  const Serving serving(device.pool(space_));
  if (callbacks.add_memory_management != nullptr)
    callbacks.add_memory_management(handle, device.info().index);
  device.pool(space_).set_manager(this);
}

void CustomManager::remove(Device& device) {
  const Serving serving(device.pool(space_));
  device.pool(space_).set_manager(nullptr);
  if (callbacks.remove_memory_management != nullptr)
    callbacks.remove_memory_management(handle, device.info().index);
}

Pool& CustomManager::current_pool() const {
  return (served != nullptr ? served->device() : active_device()).pool(space_);
}

void* CustomManager::allocate(Pool& pool, dim_t count, int element_size, bool is_for_user) {
  void* memory = nullptr;
  std::array<dim_t, AF_MAX_DIMS> dims = {count, 1, 1, 1};
  call(pool, "alloc", callbacks.alloc, &memory, is_for_user ? 1 : 0, 1U, dims.data(),
       static_cast<unsigned>(element_size));
  if (memory == nullptr)
    fail(Error::no_memory, "the memory manager found no room for {} bytes in {}",
         count * element_size, pool);
  return memory;
}

Block CustomManager::take(Pool& pool, int64_t count, int element_size) {
  const Block block = {allocate(pool, count, element_size, false),
                       static_cast<size_t>(count * element_size)};
  const size_t alignment = pool.device().target().kind == TargetKind::gpu ? widest_access : 8;
  if (pool.has_addresses() && std::bit_cast<uintptr_t>(block.memory) % alignment != 0) {
    give_back(pool, block);
    fail(Error::argument, "the memory manager gave {}, but {} needs a multiple of {}", block.memory,
         pool, alignment);
  }
  return block;
}

// An array may be dropped inside any call, or none, so there is nobody to give an error to.
void CustomManager::give_back(Pool& pool, Block block) noexcept {
  try {
    call(pool, "unlock", callbacks.unlock, block.memory, 0);
  } catch (const std::exception& error) {
    log_line(error.what());
  }
}

size_t CustomManager::size_of(Pool& pool, Block block) {
  if (callbacks.allocated != nullptr)
    call(pool, "allocated", callbacks.allocated, &block.bytes, block.memory);
  return block.bytes;
}

void* CustomManager::lend(Pool& pool, size_t bytes) {
  return allocate(pool, static_cast<dim_t>(bytes), 1, true);
}

void CustomManager::take_back(Pool& pool, void* memory) {
  call(pool, "unlock", callbacks.unlock, memory, 1);
}

void CustomManager::set_locked(Pool& pool, Block block, bool is_locked) {
  if (is_locked) return call(pool, "user_lock", callbacks.user_lock, block.memory);
  call(pool, "user_unlock", callbacks.user_unlock, block.memory);
}

bool CustomManager::is_locked(Pool& pool, Block block) {
  int answer = 0;
  call(pool, "is_user_locked", callbacks.is_user_locked, &answer, block.memory);
  return answer != 0;
}

void CustomManager::trim(Pool& pool) {
  if (callbacks.signal_memory_cleanup != nullptr)
    call(pool, "signal_memory_cleanup", callbacks.signal_memory_cleanup);
}

void CustomManager::print(Pool& pool, const char* title) {
  call(pool, "print_info", callbacks.print_info, const_cast<char*>(title),
       pool.device().info().index);
}

bool CustomManager::is_pressed(Pool& pool) {
  if (callbacks.get_memory_pressure == nullptr) return pool.free_lists().is_pressed(pool);
  float pressure = 0;
  call(pool, "get_memory_pressure", callbacks.get_memory_pressure, &pressure);
  return pressure >= threshold;
}

bool CustomManager::is_too_much(Pool& pool, size_t pinned_bytes, size_t result_bytes) {
  // A result that is larger than what it keeps alive would only make things worse.
  if (callbacks.jit_tree_exceeds_memory_pressure == nullptr || pinned_bytes < result_bytes)
    return pool.free_lists().is_too_much(pool, pinned_bytes, result_bytes);
  int answer = 0;
  call(pool, "jit_tree_exceeds_memory_pressure", callbacks.jit_tree_exceeds_memory_pressure,
       &answer, pinned_bytes);
  return answer != 0;
}

}  // namespace kiln::api
