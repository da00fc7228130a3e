/* Devices and their memory. Device -1 is the active one. */
#pragma once

#include <af/defines.h>

AF_BEGIN_C

AFAPI af_err af_init(void);
AFAPI af_err af_info(void);
AFAPI af_err af_get_device_count(int* num_of_devices);
AFAPI af_err af_get_device(int* device);
AFAPI af_err af_set_device(int device);
AFAPI af_err af_get_dbl_support(bool* available, int device);
AFAPI af_err af_get_half_support(bool* available, int device);

/* The text is freed with af_free_host. */
AFAPI af_err af_info_string(char** str, bool verbose);

/* The outputs have room for 64, 10, 64 and 10 bytes. */
AFAPI af_err af_device_info(char* d_name, char* d_platform, char* d_toolkit, char* d_compute);

/* Waits for the device, once it has been given the held results of all but element-wise maths. */
AFAPI af_err af_sync(int device);

AFAPI af_err af_alloc_host(void** ptr, dim_t bytes);
AFAPI af_err af_free_host(void* ptr);

/* What Kiln holds, and then the part that arrays use. Any output may be null. */
AFAPI af_err af_device_mem_info(size_t* alloc_bytes, size_t* alloc_buffers, size_t* lock_bytes,
                                size_t* lock_buffers);

/* Frees the memory that no array uses. */
AFAPI af_err af_device_gc(void);

AF_END_C

#ifdef __cplusplus

namespace af {

class array;

AFAPI void info();
AFAPI int getDeviceCount();
AFAPI int getDevice();
AFAPI void setDevice(int device);
AFAPI bool isDoubleAvailable(int device);
AFAPI bool isHalfAvailable(int device);

AFAPI const char* infoString(bool verbose = false);

AFAPI void deviceInfo(char* d_name, char* d_platform, char* d_toolkit, char* d_compute);

AFAPI void sync(int device = -1);

AFAPI void* allocHost(size_t elements, dtype type);
template <typename T>
AFAPI T* allocHost(size_t elements);
AFAPI void freeHost(const void* ptr);

AFAPI void deviceMemInfo(size_t* alloc_bytes, size_t* alloc_buffers, size_t* lock_bytes,
                         size_t* lock_buffers);

AFAPI void deviceGC();

}  // namespace af
#endif
