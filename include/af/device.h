/* Devices and their memory. Device -1 is the active one. */
#pragma once

#include <af/defines.h>

AF_BEGIN_C

/* Opens the active back end now, and not at first use. */
AFAPI af_err af_init(void);

/* Prints the version, the active back end and its devices. */
AFAPI af_err af_info(void);

/* How many devices the active back end has. */
AFAPI af_err af_get_device_count(int* num_of_devices);

/* The thread's active device, on which its work runs. */
AFAPI af_err af_get_device(int* device);
AFAPI af_err af_set_device(int device);

/* Whether a device has f64 and c64, and whether it has f16, as every one does. */
AFAPI af_err af_get_dbl_support(bool* available, int device);
AFAPI af_err af_get_half_support(bool* available, int device);

/* What af_info prints. The text is freed with af_free_host. */
AFAPI af_err af_info_string(char** str, bool verbose);

/* The active device's name, platform, toolkit and architecture. The outputs have room for 64, 10,
   64 and 10 bytes. */
AFAPI af_err af_device_info(char* d_name, char* d_platform, char* d_toolkit, char* d_compute);

/* Waits for the device, once it has been given the held results of all but element-wise maths. */
AFAPI af_err af_sync(int device);

/* Plain host memory. Text and elements that Kiln hands over are freed in this way too. */
AFAPI af_err af_alloc_host(void** ptr, dim_t bytes);
AFAPI af_err af_free_host(void* ptr);

/* Host memory that the active device copies from and to at full speed. */
AFAPI af_err af_alloc_pinned(void** ptr, dim_t bytes);
AFAPI af_err af_free_pinned(void* ptr);

/* Device memory: an address on the CPU and CUDA, a cl_mem on OpenCL. It starts out locked. */
AFAPI af_err af_alloc_device_v2(void** ptr, dim_t bytes);
AFAPI af_err af_free_device_v2(void* ptr);

/* As the _v2 forms, except that on OpenCL the pointer is the address of a cl_mem. */
AF_DEPRECATED("Use af_alloc_device_v2")
AFAPI af_err af_alloc_device(void** ptr, dim_t bytes);
AF_DEPRECATED("Use af_free_device_v2")
AFAPI af_err af_free_device(void* ptr);

/* An array over device memory, which it frees unless that is locked. On the CPU it calls free. */
AFAPI af_err af_device_array(af_array* arr, void* data, unsigned ndims, const dim_t* dims,
                             af_dtype type);

/* Gives the array dense memory of its own, and locks that. Null for an empty array. */
AFAPI af_err af_get_device_ptr(void** ptr, af_array arr);

/* The program may change locked memory, so what is made from it is evaluated at once. It outlives
   its arrays, until af_free_device_v2. */
AFAPI af_err af_lock_array(af_array arr);
AFAPI af_err af_unlock_array(af_array arr);
AFAPI af_err af_is_locked_array(bool* res, af_array arr);
AF_DEPRECATED("Use af_lock_array")
AFAPI af_err af_lock_device_ptr(af_array arr);
AF_DEPRECATED("Use af_unlock_array")
AFAPI af_err af_unlock_device_ptr(af_array arr);

/* The bytes and buffers that Kiln holds on the active device, and then the part in use. Any output
   may be null. It never waits. */
AFAPI af_err af_device_mem_info(size_t* alloc_bytes, size_t* alloc_buffers, size_t* lock_bytes,
                                size_t* lock_buffers);

/* Frees the memory that no array uses. */
AFAPI af_err af_device_gc(void);

/* Prints `msg`, and then how a device's memory is used. */
AFAPI af_err af_print_mem_info(const char* msg, int device_id);

/* Allocations are rounded up to a multiple of the step, which starts as 1024. */
AFAPI af_err af_set_mem_step_size(size_t step_bytes);
AFAPI af_err af_get_mem_step_size(size_t* step_bytes);

/* Sets the folder of compiled kernels. Unless `override_env` is set, the environment's choice comes
   first. */
AFAPI af_err af_set_kernel_cache_directory(const char* path, int override_env);

/* The folder of compiled kernels. If `path` is null, `length` gets the folder's length, with no
   NUL. Otherwise `length` is the room in `path`, or null if there is enough. A NUL is written only
   if `length` leaves room for one. */
AFAPI af_err af_get_kernel_cache_directory(size_t* length, char* path);

AF_END_C

#ifdef __cplusplus

namespace af {

class array;

AFAPI void info();
AFAPI int getDeviceCount();
AFAPI int getDevice();
AFAPI void setDevice(int device);

// As af_get_dbl_support and af_get_half_support.
AFAPI bool isDoubleAvailable(int device);
AFAPI bool isHalfAvailable(int device);

AFAPI const char* infoString(bool verbose = false);

AFAPI void deviceInfo(char* d_name, char* d_platform, char* d_toolkit, char* d_compute);

AFAPI void sync(int device = -1);

AFAPI void* allocHost(size_t elements, dtype type);
template <typename T>
AFAPI T* allocHost(size_t elements);
AFAPI void freeHost(const void* ptr);

// As af_alloc_pinned, but counted in elements.
AFAPI void* pinned(size_t elements, dtype type);
template <typename T>
AFAPI T* pinned(size_t elements);

AFAPI void freePinned(const void* ptr);

// As af_alloc_device_v2 and af_free_device_v2.
AFAPI void* allocV2(size_t bytes);
AFAPI void freeV2(const void* ptr);

// As af_alloc_device, but counted in elements, and af_free_device.
AF_DEPRECATED("Use allocV2")
AFAPI void* alloc(size_t elements, dtype type);
template <typename T>
AF_DEPRECATED("Use allocV2")
AFAPI T* alloc(size_t elements);
AF_DEPRECATED("Use freeV2")
AFAPI void free(const void* ptr);

AFAPI void deviceMemInfo(size_t* alloc_bytes, size_t* alloc_buffers, size_t* lock_bytes,
                         size_t* lock_buffers);

AFAPI void printMemInfo(const char* msg = NULL, int device_id = -1);
AFAPI void deviceGC();
AFAPI void setMemStepSize(size_t size);
AFAPI size_t getMemStepSize();

}  // namespace af
#endif
