/* A program's own memory manager. It serves every device of the back end on which it is set.
   Callbacks may come from any thread that uses Kiln, and may call only the functions of this
   header. */
#pragma once

#include <af/defines.h>
#include <af/event.h>
#include <stddef.h>

AF_BEGIN_C

typedef void* af_memory_manager;

/* Once when it is set, and once for each device when it is unset. */
typedef af_err (*af_memory_manager_initialize_fn)(af_memory_manager handle);
typedef af_err (*af_memory_manager_shutdown_fn)(af_memory_manager handle);

/* Gives memory for dims[0] elements; `ndims` is 1. On CUDA the address must be a multiple of 32. */
typedef af_err (*af_memory_manager_alloc_fn)(af_memory_manager handle, void** ptr, int user_lock,
                                             unsigned ndims, dim_t* dims, unsigned element_size);

/* The size of the buffer at `ptr`. */
typedef af_err (*af_memory_manager_allocated_fn)(af_memory_manager handle, size_t* size, void* ptr);
/* An array has let go of the memory or, with `user_unlock`, the user has freed it. */
typedef af_err (*af_memory_manager_unlock_fn)(af_memory_manager handle, void* ptr, int user_unlock);

/* For af_device_gc and af_print_mem_info. */
typedef af_err (*af_memory_manager_signal_memory_cleanup_fn)(af_memory_manager handle);
typedef af_err (*af_memory_manager_print_info_fn)(af_memory_manager handle, char* buffer, int id);

/* For af_lock_array, af_unlock_array and af_is_locked_array. */
typedef af_err (*af_memory_manager_user_lock_fn)(af_memory_manager handle, void* ptr);
typedef af_err (*af_memory_manager_user_unlock_fn)(af_memory_manager handle, void* ptr);
typedef af_err (*af_memory_manager_is_user_locked_fn)(af_memory_manager handle, int* out,
                                                      void* ptr);

/* Once the pressure reaches the threshold, Kiln asks whether to evaluate each lazy array that alone
   keeps `size` bytes alive. */
typedef af_err (*af_memory_manager_get_memory_pressure_fn)(af_memory_manager handle,
                                                           float* pressure);
typedef af_err (*af_memory_manager_jit_tree_exceeds_memory_pressure_fn)(af_memory_manager handle,
                                                                        int* out, size_t size);

/* The program has added or deleted an OpenCL device. */
typedef void (*af_memory_manager_add_memory_management_fn)(af_memory_manager handle, int id);
typedef void (*af_memory_manager_remove_memory_management_fn)(af_memory_manager handle, int id);

/* A manager starts with no callbacks. Releasing one calls none, then or later. If it is still set,
   Kiln's own takes its place, and the memory that it gave out stays where it is, unfreed. */
AFAPI af_err af_create_memory_manager(af_memory_manager* out);
AFAPI af_err af_release_memory_manager(af_memory_manager handle);

/* Has it manage device memory, or pinned memory. It needs at least the alloc and unlock callbacks.
   No other thread may be using the back end. */
AFAPI af_err af_set_memory_manager(af_memory_manager handle);
AFAPI af_err af_set_memory_manager_pinned(af_memory_manager handle);

/* Goes back to Kiln's own manager. Arrays that still have the other's memory are moved. */
AFAPI af_err af_unset_memory_manager(void);
AFAPI af_err af_unset_memory_manager_pinned(void);

/* A pointer of the program's own, which the manager keeps for its callbacks. */
AFAPI af_err af_memory_manager_get_payload(af_memory_manager handle, void** payload);
AFAPI af_err af_memory_manager_set_payload(af_memory_manager handle, void* payload);

/* Each of these sets one of the callbacks above. */
AFAPI af_err af_memory_manager_set_initialize_fn(af_memory_manager handle,
                                                 af_memory_manager_initialize_fn fn);
AFAPI af_err af_memory_manager_set_shutdown_fn(af_memory_manager handle,
                                               af_memory_manager_shutdown_fn fn);
AFAPI af_err af_memory_manager_set_alloc_fn(af_memory_manager handle,
                                            af_memory_manager_alloc_fn fn);
AFAPI af_err af_memory_manager_set_allocated_fn(af_memory_manager handle,
                                                af_memory_manager_allocated_fn fn);
AFAPI af_err af_memory_manager_set_unlock_fn(af_memory_manager handle,
                                             af_memory_manager_unlock_fn fn);
AFAPI af_err af_memory_manager_set_signal_memory_cleanup_fn(
    af_memory_manager handle, af_memory_manager_signal_memory_cleanup_fn fn);
AFAPI af_err af_memory_manager_set_print_info_fn(af_memory_manager handle,
                                                 af_memory_manager_print_info_fn fn);
AFAPI af_err af_memory_manager_set_user_lock_fn(af_memory_manager handle,
                                                af_memory_manager_user_lock_fn fn);
AFAPI af_err af_memory_manager_set_user_unlock_fn(af_memory_manager handle,
                                                  af_memory_manager_user_unlock_fn fn);
AFAPI af_err af_memory_manager_set_is_user_locked_fn(af_memory_manager handle,
                                                     af_memory_manager_is_user_locked_fn fn);
AFAPI af_err af_memory_manager_set_get_memory_pressure_fn(
    af_memory_manager handle, af_memory_manager_get_memory_pressure_fn fn);
AFAPI af_err af_memory_manager_set_jit_tree_exceeds_memory_pressure_fn(
    af_memory_manager handle, af_memory_manager_jit_tree_exceeds_memory_pressure_fn fn);
AFAPI af_err af_memory_manager_set_add_memory_management_fn(
    af_memory_manager handle, af_memory_manager_add_memory_management_fn fn);
AFAPI af_err af_memory_manager_set_remove_memory_management_fn(
    af_memory_manager handle, af_memory_manager_remove_memory_management_fn fn);

/* The device, and memory straight from its driver. Inside a callback, these concern the device that
   it is being asked about. */
AFAPI af_err af_memory_manager_get_active_device_id(af_memory_manager handle, int* id);
AFAPI af_err af_memory_manager_native_alloc(af_memory_manager handle, void** ptr, size_t size);
AFAPI af_err af_memory_manager_native_free(af_memory_manager handle, void* ptr);

/* How many bytes of memory device `id` has. */
AFAPI af_err af_memory_manager_get_max_memory_size(af_memory_manager handle, size_t* size, int id);

/* The pressure at which Kiln starts to ask about lazy arrays. At first it is 1. */
AFAPI af_err af_memory_manager_get_memory_pressure_threshold(af_memory_manager handle,
                                                             float* value);
AFAPI af_err af_memory_manager_set_memory_pressure_threshold(af_memory_manager handle, float value);

AF_END_C
