#include "af/memory.h"
#include "api/c/custom_manager.h"
#include "api/c/entry.h"
#include "api/c/handle_table.h"
#include "backends/registry.h"

namespace kiln::api {
namespace {

HandleTable<CustomManager>& managers() {
  static auto* const table = new HandleTable<CustomManager>('M');
  return *table;
}

CustomManager& manager_of(af_memory_manager handle) {
  return managers().at(handle, "handle", "a memory manager");
}

void unset(Space space) {
  if (CustomManager* manager = CustomManager::installed(space)) manager->uninstall();
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_create_memory_manager(af_memory_manager* out) {
  return entry(out, [] {
    af_memory_manager handle = managers().add();
    return manager_of(handle).handle = handle;
  });
}

af_err af_release_memory_manager(af_memory_manager handle) {
  return entry([&] {
    manager_of(handle).abandon();
    managers().remove(handle);
  });
}

af_err af_set_memory_manager(af_memory_manager handle) {
  return entry([&] { manager_of(handle).install(Space::device); });
}
af_err af_set_memory_manager_pinned(af_memory_manager handle) {
  return entry([&] { manager_of(handle).install(Space::pinned); });
}
af_err af_unset_memory_manager() {
  return entry([] { unset(Space::device); });
}
af_err af_unset_memory_manager_pinned() {
  return entry([] { unset(Space::pinned); });
}

af_err af_memory_manager_get_payload(af_memory_manager handle, void** payload) {
  return entry(payload, [&] { return manager_of(handle).payload; });
}
af_err af_memory_manager_set_payload(af_memory_manager handle, void* payload) {
  return entry([&] { manager_of(handle).payload = payload; });
}

af_err af_memory_manager_set_initialize_fn(af_memory_manager handle,
                                           af_memory_manager_initialize_fn fn) {
  return entry([&] { manager_of(handle).callbacks.initialize = fn; });
}

af_err af_memory_manager_set_shutdown_fn(af_memory_manager handle,
                                         af_memory_manager_shutdown_fn fn) {
  return entry([&] { manager_of(handle).callbacks.shutdown = fn; });
}

af_err af_memory_manager_set_alloc_fn(af_memory_manager handle, af_memory_manager_alloc_fn fn) {
  return entry([&] { manager_of(handle).callbacks.alloc = fn; });
}

af_err af_memory_manager_set_allocated_fn(af_memory_manager handle,
                                          af_memory_manager_allocated_fn fn) {
  return entry([&] { manager_of(handle).callbacks.allocated = fn; });
}

af_err af_memory_manager_set_unlock_fn(af_memory_manager handle, af_memory_manager_unlock_fn fn) {
  return entry([&] { manager_of(handle).callbacks.unlock = fn; });
}

af_err af_memory_manager_set_signal_memory_cleanup_fn(
    af_memory_manager handle, af_memory_manager_signal_memory_cleanup_fn fn) {
  return entry([&] { manager_of(handle).callbacks.signal_memory_cleanup = fn; });
}

af_err af_memory_manager_set_print_info_fn(af_memory_manager handle,
                                           af_memory_manager_print_info_fn fn) {
  return entry([&] { manager_of(handle).callbacks.print_info = fn; });
}

af_err af_memory_manager_set_user_lock_fn(af_memory_manager handle,
                                          af_memory_manager_user_lock_fn fn) {
  return entry([&] { manager_of(handle).callbacks.user_lock = fn; });
}

af_err af_memory_manager_set_user_unlock_fn(af_memory_manager handle,
                                            af_memory_manager_user_unlock_fn fn) {
  return entry([&] { manager_of(handle).callbacks.user_unlock = fn; });
}

af_err af_memory_manager_set_is_user_locked_fn(af_memory_manager handle,
                                               af_memory_manager_is_user_locked_fn fn) {
  return entry([&] { manager_of(handle).callbacks.is_user_locked = fn; });
}

af_err af_memory_manager_set_get_memory_pressure_fn(af_memory_manager handle,
                                                    af_memory_manager_get_memory_pressure_fn fn) {
  return entry([&] { manager_of(handle).callbacks.get_memory_pressure = fn; });
}

af_err af_memory_manager_set_jit_tree_exceeds_memory_pressure_fn(
    af_memory_manager handle, af_memory_manager_jit_tree_exceeds_memory_pressure_fn fn) {
  return entry([&] { manager_of(handle).callbacks.jit_tree_exceeds_memory_pressure = fn; });
}

af_err af_memory_manager_set_add_memory_management_fn(
    af_memory_manager handle, af_memory_manager_add_memory_management_fn fn) {
  return entry([&] { manager_of(handle).callbacks.add_memory_management = fn; });
}

af_err af_memory_manager_set_remove_memory_management_fn(
    af_memory_manager handle, af_memory_manager_remove_memory_management_fn fn) {
  return entry([&] { manager_of(handle).callbacks.remove_memory_management = fn; });
}

af_err af_memory_manager_get_active_device_id(af_memory_manager handle, int* id) {
  return entry(id, [&] { return manager_of(handle).current_pool().device().info().index; });
}

af_err af_memory_manager_native_alloc(af_memory_manager handle, void** ptr, size_t size) {
  return entry(ptr, [&] {
    Pool& pool = manager_of(handle).current_pool();
    void* memory = pool.allocate_natively(size);
    if (memory == nullptr) fail(Error::no_memory, "{} has no room for {} bytes", pool, size);
    return memory;
  });
}

af_err af_memory_manager_native_free(af_memory_manager handle, void* ptr) {
  return entry([&] {
    Pool& pool = manager_of(handle).current_pool();
    if (ptr != nullptr) pool.release_natively(ptr);
  });
}

af_err af_memory_manager_get_max_memory_size(af_memory_manager handle, size_t* size, int id) {
  return entry(size, [&] {
    return device_at(manager_of(handle).current_pool().device().info().backend, id).target().memory;
  });
}

af_err af_memory_manager_get_memory_pressure_threshold(af_memory_manager handle, float* value) {
  return entry(value, [&] { return manager_of(handle).threshold.load(); });
}

af_err af_memory_manager_set_memory_pressure_threshold(af_memory_manager handle, float value) {
  return entry([&] { manager_of(handle).threshold = value; });
}
