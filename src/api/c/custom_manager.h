// A memory manager made of a program's callbacks. It serves every device of one back end.
#pragma once

#include <optional>

#include "af/memory.h"
#include "runtime/device.h"

namespace kiln::api {

class CustomManager final : public MemoryManager {
 public:
  struct Callbacks {
    af_memory_manager_initialize_fn initialize;
    af_memory_manager_shutdown_fn shutdown;
    af_memory_manager_alloc_fn alloc;
    af_memory_manager_allocated_fn allocated;
    af_memory_manager_unlock_fn unlock;
    af_memory_manager_signal_memory_cleanup_fn signal_memory_cleanup;
    af_memory_manager_print_info_fn print_info;
    af_memory_manager_user_lock_fn user_lock;
    af_memory_manager_user_unlock_fn user_unlock;
    af_memory_manager_is_user_locked_fn is_user_locked;
    af_memory_manager_get_memory_pressure_fn get_memory_pressure;
    af_memory_manager_jit_tree_exceeds_memory_pressure_fn jit_tree_exceeds_memory_pressure;
    af_memory_manager_add_memory_management_fn add_memory_management;
    af_memory_manager_remove_memory_management_fn remove_memory_management;
  };

  af_memory_manager handle = nullptr;
  Callbacks callbacks{};
  void* payload = nullptr;
  std::atomic<float> threshold = 1;

  // The one that the active back end has in this space, if any.
  static CustomManager* installed(Space space);
  void install(Space space);
  // These do nothing unless the manager is installed. `abandon` calls no callback and touches no
  // memory, since the program may be half way through destroying what they use.
  void uninstall();
  void abandon();

  // For a device that comes or goes while the manager is installed.
  void add(Device& device);
  void remove(Device& device);

  // The pool that a callback is being asked about, or else that of the active device.
  Pool& current_pool() const;

  Block take(Pool& pool, int64_t count, int element_size) override;
  void adopt(Pool& /*pool*/, Block /*block*/) override {}
  void give_back(Pool& pool, Block block) noexcept override;
  size_t size_of(Pool& pool, Block block) override;
  void* lend(Pool& pool, size_t bytes) override;
  void take_back(Pool& pool, void* memory) override;
  void reveal(Pool& /*pool*/, Block /*block*/) override {}
  void set_locked(Pool& pool, Block block, bool is_locked) override;
  bool is_locked(Pool& pool, Block block) override;
  void trim(Pool& pool) override;
  void print(Pool& pool, const char* title) override;
  bool is_pressed(Pool& pool) override;
  bool is_too_much(Pool& pool, size_t pinned_bytes, size_t result_bytes) override;

 private:
  template <class Function, class... Arguments>
  void call(Pool& pool, const char* name, Function* function, Arguments... arguments) const;
  void* allocate(Pool& pool, dim_t count, int element_size, bool is_for_user);

  std::optional<Backend> backend_;  // While it is installed.
  Space space_ = Space::device;
};

}  // namespace kiln::api
