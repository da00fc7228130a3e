/* How an array lies in memory. Offsets and strides count elements. */
#pragma once

#include <af/defines.h>

AF_BEGIN_C

/* An array over elements that lie apart. Memory on the device is taken over, as by
   af_device_array. */
AFAPI af_err af_create_strided_array(af_array* arr, const void* data, dim_t offset, unsigned ndims,
                                     const dim_t* dims, const dim_t* strides, af_dtype ty,
                                     af_source location);

/* The step along each dim, and where the first element lies in the buffer. */
AFAPI af_err af_get_strides(dim_t* s0, dim_t* s1, dim_t* s2, dim_t* s3, af_array arr);
AFAPI af_err af_get_offset(dim_t* offset, af_array arr);

/* Whether the elements have no gaps, and whether the array is more than a view of another. A slice
   of all the elements is a view too. */
AFAPI af_err af_is_linear(bool* result, af_array arr);
AFAPI af_err af_is_owner(bool* result, af_array arr);

/* The size of the whole buffer, or 0 while the array is lazy. */
AFAPI af_err af_get_allocated_bytes(size_t* bytes, af_array arr);

/* The start of the whole buffer, with no copy and no lock. */
AFAPI af_err af_get_raw_ptr(void** ptr, af_array arr);

/* How deep an expression may grow on the active back end. Depths from 8 to 64 make a difference. */
AFAPI af_err af_get_max_jit_len(int* jitLen);
AFAPI af_err af_set_max_jit_len(int jitLen);

AF_END_C

#ifdef __cplusplus
#include <af/dim4.hpp>

namespace af {

class array;

AFAPI array createStridedArray(const void* data, dim_t offset, dim4 dims, dim4 strides, dtype ty,
                               source location);
AFAPI dim4 getStrides(const array& in);
AFAPI dim_t getOffset(const array& in);
AFAPI bool isLinear(const array& in);
AFAPI bool isOwner(const array& in);
AFAPI void* getRawPtr(const array& in);
AFAPI int getMaxJitLen();
AFAPI void setMaxJitLen(int jitLen);

}  // namespace af
#endif
