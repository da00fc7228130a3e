/* Running a program's own CUDA work beside Kiln's, which uses each GPU's primary context.
   It includes the toolkit's headers only under nvcc. */
#pragma once

#include <af/defines.h>
#include <af/exception.h>

#ifdef __NVCC__
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime.h>
#else
/* The toolkit's own types, for programs that do without its headers. The enum needs
   AF_DEFINE_CUDA_TYPES. */
typedef struct CUstream_st* cudaStream_t;
#if defined(AF_DEFINE_CUDA_TYPES) && !defined(CUBLAS_API_H_)
typedef AF_ENUM{CUBLAS_DEFAULT_MATH = 0, CUBLAS_TENSOR_OP_MATH = 1} cublasMath_t;
#endif
#endif

AF_BEGIN_C

/* All of Kiln's work on device `id` goes through this stream. */
AFAPI af_err afcu_get_stream(cudaStream_t* stream, int id);

/* Between Kiln's numbers for devices and CUDA's. */
AFAPI af_err afcu_get_native_id(int* nativeid, int id);
AFAPI af_err afcu_set_native_id(int nativeid);

#if defined(AF_DEFINE_CUDA_TYPES) || defined(CUBLAS_API_H_)
/* CUBLAS_TENSOR_OP_MATH and CUBLAS_TF32_TENSOR_OP_MATH let the active device round f32 factors to
   TF32, in matrix products and NN convolution. Outside nvcc, include <cublas_v2.h> first or define
   AF_DEFINE_CUDA_TYPES. */
AFAPI af_err afcu_cublasSetMathMode(cublasMath_t mode);
#endif

AF_END_C

#ifdef __cplusplus

namespace afcu {

inline cudaStream_t getStream(int id) {
  cudaStream_t stream = nullptr;
  kiln::check(afcu_get_stream(&stream, id));
  return stream;
}

inline int getNativeId(int id) {
  int nativeId = 0;
  kiln::check(afcu_get_native_id(&nativeId, id));
  return nativeId;
}

inline void setNativeId(int nativeId) { kiln::check(afcu_set_native_id(nativeId)); }

}  // namespace afcu
#endif
