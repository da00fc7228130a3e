// Holds our declarations of NVIDIA's functions and constants to the toolkit's headers.
#include <cublas_v2.h>
#include <cuda.h>
#include <cufftXt.h>
#include <cusolverDn.h>
#include <cusparse.h>
#include <gtest/gtest.h>
#include <nvrtc.h>

#include "backends/calling_convention.h"
#include "backends/cuda/library_imports.h"
#include "backends/cuda/toolkit.h"
#include "platform/settings.h"
#include "runtime/device.h"

namespace kiln::cuda {
namespace {

TEST(CudaImports, DriverMatchesItsHeader) {
  const Driver driver{nullptr};
  EXPECT_IMPORTS(driver.init, cuInit);
  EXPECT_IMPORTS(driver.version, cuDriverGetVersion);
  EXPECT_IMPORTS(driver.error_name, cuGetErrorName);
  EXPECT_IMPORTS(driver.error_text, cuGetErrorString);
  EXPECT_IMPORTS(driver.device_count, cuDeviceGetCount);
  EXPECT_IMPORTS(driver.device, cuDeviceGet);
  EXPECT_IMPORTS(driver.device_name, cuDeviceGetName);
  EXPECT_IMPORTS(driver.device_attribute, cuDeviceGetAttribute);
  EXPECT_IMPORTS(driver.device_memory, cuDeviceTotalMem);
  EXPECT_IMPORTS(driver.retain_context, cuDevicePrimaryCtxRetain);
  EXPECT_IMPORTS(driver.get_context, cuCtxGetCurrent);
  EXPECT_IMPORTS(driver.set_context, cuCtxSetCurrent);
  EXPECT_IMPORTS(driver.query_stream, cuStreamQuery);
  EXPECT_IMPORTS(driver.unload_module, cuModuleUnload);
  EXPECT_IMPORTS(driver.create_stream, cuStreamCreate);
  EXPECT_IMPORTS(driver.wait_for_stream, cuStreamSynchronize);
  EXPECT_IMPORTS(driver.queue_wait, cuStreamWaitEvent);
  EXPECT_IMPORTS(driver.wait_for_context, cuCtxSynchronize);
  EXPECT_IMPORTS(driver.allocate, cuMemAlloc);
  EXPECT_IMPORTS(driver.release, cuMemFree);
  EXPECT_IMPORTS(driver.allocate_pinned, cuMemAllocHost);
  EXPECT_IMPORTS(driver.release_pinned, cuMemFreeHost);
  EXPECT_IMPORTS(driver.pointer_attribute, cuPointerGetAttribute);
  EXPECT_IMPORTS(driver.create_event, cuEventCreate);
  EXPECT_IMPORTS(driver.record_event, cuEventRecord);
  EXPECT_IMPORTS(driver.wait_for_event, cuEventSynchronize);
  EXPECT_IMPORTS(driver.query_event, cuEventQuery);
  // The later version differs only in which errors it reports.
  expect_same<decltype(cuEventElapsedTime)>(driver.elapsed_time, "cuEventElapsedTime");
  EXPECT_IMPORTS(driver.destroy_stream, cuStreamDestroy);
  EXPECT_IMPORTS(driver.context_of_stream, cuStreamGetCtx);
  EXPECT_IMPORTS(driver.can_access_peer, cuDeviceCanAccessPeer);
  EXPECT_IMPORTS(driver.enable_peer, cuCtxEnablePeerAccess);
  EXPECT_IMPORTS(driver.copy_from_peer, cuMemcpyPeerAsync);
  EXPECT_EQ(Driver::peer_already_enabled, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  EXPECT_EQ(Driver::per_thread_stream, reinterpret_cast<uintptr_t>(CU_STREAM_PER_THREAD));
  EXPECT_IMPORTS(driver.destroy_event, cuEventDestroy);
  EXPECT_IMPORTS(driver.upload, cuMemcpyHtoDAsync);
  EXPECT_IMPORTS(driver.download, cuMemcpyDtoHAsync);
  EXPECT_IMPORTS(driver.copy, cuMemcpyDtoDAsync);
  EXPECT_IMPORTS(driver.load_module, cuModuleLoadData);
  EXPECT_IMPORTS(driver.find_function, cuModuleGetFunction);
  EXPECT_IMPORTS(driver.launch, cuLaunchKernel);
  EXPECT_IMPORTS(driver.set_function_attribute, cuFuncSetAttribute);
#if CUDA_VERSION >= 12000
  EXPECT_IMPORTS(driver.encode_tensor_map, cuTensorMapEncodeTiled);
  EXPECT_EQ(Driver::tensor_of_u8, CU_TENSOR_MAP_DATA_TYPE_UINT8);
  EXPECT_EQ(Driver::tensor_of_u16, CU_TENSOR_MAP_DATA_TYPE_UINT16);
  EXPECT_EQ(Driver::swizzle_128_bytes, CU_TENSOR_MAP_SWIZZLE_128B);
  EXPECT_EQ(Driver::promote_128_bytes, CU_TENSOR_MAP_L2_PROMOTION_L2_128B);
#endif
  EXPECT_EQ(Driver::most_dynamic_shared_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  EXPECT_IMPORTS(driver.create_graph, cuGraphCreate);
  EXPECT_IMPORTS(driver.destroy_graph, cuGraphDestroy);
  EXPECT_IMPORTS(driver.destroy_executable, cuGraphExecDestroy);
  EXPECT_IMPORTS(driver.launch_graph, cuGraphLaunch);
  EXPECT_IMPORTS(driver.instantiate_graph, cuGraphInstantiateWithFlags);
  // These first versions differ from the header's only in the struct.
  expect_same<decltype(cuGraphAddKernelNode)>(driver.add_kernel_node, "cuGraphAddKernelNode");
  expect_same<decltype(cuGraphExecKernelNodeSetParams)>(driver.update_kernel_node,
                                                        "cuGraphExecKernelNodeSetParams");
  using Theirs = CUDA_KERNEL_NODE_PARAMS_v1;
  EXPECT_EQ(sizeof(KernelNode), sizeof(Theirs));
  EXPECT_EQ(offsetof(KernelNode, groups), offsetof(Theirs, gridDimX));
  EXPECT_EQ(offsetof(KernelNode, threads), offsetof(Theirs, blockDimX));
  EXPECT_EQ(offsetof(KernelNode, shared_bytes), offsetof(Theirs, sharedMemBytes));
  EXPECT_EQ(offsetof(KernelNode, arguments), offsetof(Theirs, kernelParams));
  EXPECT_EQ(Driver::out_of_memory, CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(Driver::stub_library, CUDA_ERROR_STUB_LIBRARY);
  EXPECT_EQ(Driver::not_ready, CUDA_ERROR_NOT_READY);
  EXPECT_EQ(Driver::no_device, CUDA_ERROR_NO_DEVICE);
  EXPECT_EQ(Driver::driver_mismatch, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
  EXPECT_EQ(Driver::shutting_down, CUDA_ERROR_DEINITIALIZED);
  EXPECT_EQ(Driver::no_forward_compatibility, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE);
  EXPECT_EQ(Driver::wrong_target,
            (std::array<int, 6>{CUDA_ERROR_INVALID_IMAGE, CUDA_ERROR_NO_BINARY_FOR_GPU,
                                CUDA_ERROR_INVALID_PTX, CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
                                CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
                                CUDA_ERROR_JIT_COMPILATION_DISABLED}));
  EXPECT_EQ(Driver::processor_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  EXPECT_EQ(Driver::capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_EQ(Driver::capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  EXPECT_EQ(Driver::default_stream_flags, CU_STREAM_DEFAULT);
  EXPECT_EQ(Driver::event_without_timing, CU_EVENT_DISABLE_TIMING);
  EXPECT_EQ(Driver::memory_type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
}

TEST(CudaImports, NvrtcMatchesItsHeader) {
  const Nvrtc nvrtc{nullptr};
  EXPECT_IMPORTS(nvrtc.version, nvrtcVersion);
  EXPECT_IMPORTS(nvrtc.error_text, nvrtcGetErrorString);
  EXPECT_IMPORTS(nvrtc.create, nvrtcCreateProgram);
  EXPECT_IMPORTS(nvrtc.destroy, nvrtcDestroyProgram);
  EXPECT_IMPORTS(nvrtc.compile, nvrtcCompileProgram);
  EXPECT_IMPORTS(nvrtc.log_size, nvrtcGetProgramLogSize);
  EXPECT_IMPORTS(nvrtc.log, nvrtcGetProgramLog);
  EXPECT_IMPORTS(nvrtc.ptx_size, nvrtcGetPTXSize);
  EXPECT_IMPORTS(nvrtc.ptx, nvrtcGetPTX);
  EXPECT_IMPORTS(nvrtc.cubin_size, nvrtcGetCUBINSize);
  EXPECT_IMPORTS(nvrtc.cubin, nvrtcGetCUBIN);
  EXPECT_IMPORTS(nvrtc.target_count, nvrtcGetNumSupportedArchs);
  EXPECT_IMPORTS(nvrtc.targets, nvrtcGetSupportedArchs);
}

TEST(CudaImports, CublasMatchesItsHeader) {
  const Cublas cublas{nullptr};
  EXPECT_IMPORTS(cublas.create, cublasCreate);
  EXPECT_IMPORTS(cublas.set_stream, cublasSetStream);
  using Gemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                              const void*, const void*, cudaDataType, int, long long, const void*,
                              cudaDataType, int, long long, const void*, void*, cudaDataType, int,
                              long long, int, cublasComputeType_t, cublasGemmAlgo_t);
  // The function is overloaded, so the cast both picks it and proves its type.
  expect_same<std::remove_pointer_t<decltype(static_cast<Gemm*>(cublasGemmStridedBatchedEx))>>(
      cublas.gemm, SYMBOL(cublasGemmStridedBatchedEx));
  EXPECT_IMPORTS(cublas.set_math_mode, cublasSetMathMode);
  EXPECT_IMPORTS(cublas.trsm[DType::c64], cublasZtrsm);
  EXPECT_EQ(data_type(DType::f16), CUDA_R_16F);
  EXPECT_EQ(data_type(DType::bf16), CUDA_R_16BF);
  EXPECT_EQ(data_type(DType::f32), CUDA_R_32F);
  EXPECT_EQ(data_type(DType::f64), CUDA_R_64F);
  EXPECT_EQ(data_type(DType::c32), CUDA_C_32F);
  EXPECT_EQ(data_type(DType::c64), CUDA_C_64F);
  EXPECT_EQ(Cublas::lower, CUBLAS_FILL_MODE_LOWER);
  EXPECT_EQ(Cublas::upper, CUBLAS_FILL_MODE_UPPER);
  EXPECT_EQ(Cublas::left, CUBLAS_SIDE_LEFT);
  EXPECT_EQ(Cublas::full_precision_sums, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
  EXPECT_EQ(Cublas::compute_f32, CUBLAS_COMPUTE_32F);
  EXPECT_EQ(Cublas::compute_f64, CUBLAS_COMPUTE_64F);
  EXPECT_EQ(Cublas::compute_tf32, CUBLAS_COMPUTE_32F_FAST_TF32);
  EXPECT_EQ(Cublas::default_algorithm, CUBLAS_GEMM_DEFAULT);
  EXPECT_EQ(static_cast<int>(MatrixForm::plain), CUBLAS_OP_N);
  EXPECT_EQ(static_cast<int>(MatrixForm::transposed), CUBLAS_OP_T);
  EXPECT_EQ(static_cast<int>(MatrixForm::adjoint), CUBLAS_OP_C);
}

TEST(CudaImports, CusolverMatchesItsHeader) {
  const Cusolver cusolver{nullptr};
  EXPECT_IMPORTS(cusolver.create, cusolverDnCreate);
  EXPECT_IMPORTS(cusolver.set_stream, cusolverDnSetStream);
  EXPECT_IMPORTS(cusolver.lu_room[DType::c64], cusolverDnZgetrf_bufferSize);
  EXPECT_IMPORTS(cusolver.lu[DType::c64], cusolverDnZgetrf);
  EXPECT_IMPORTS(cusolver.cholesky_room[DType::c64], cusolverDnZpotrf_bufferSize);
  EXPECT_IMPORTS(cusolver.cholesky[DType::c64], cusolverDnZpotrf);
  EXPECT_IMPORTS(cusolver.qr_room[DType::c64], cusolverDnZgeqrf_bufferSize);
  EXPECT_IMPORTS(cusolver.qr[DType::c64], cusolverDnZgeqrf);
  EXPECT_IMPORTS(cusolver.form_q_room[DType::c64], cusolverDnZungqr_bufferSize);
  EXPECT_IMPORTS(cusolver.form_q[DType::c64], cusolverDnZungqr);
  EXPECT_IMPORTS(cusolver.apply_q_room[DType::c64], cusolverDnZunmqr_bufferSize);
  EXPECT_IMPORTS(cusolver.apply_q[DType::c64], cusolverDnZunmqr);
  EXPECT_EQ(Cublas::plain, CUBLAS_OP_N);
  EXPECT_EQ(Cublas::transposed, CUBLAS_OP_T);
  EXPECT_EQ(Cublas::adjoint, CUBLAS_OP_C);
  EXPECT_IMPORTS(cusolver.svd_room[DType::c64], cusolverDnZgesvd_bufferSize);
  EXPECT_IMPORTS(cusolver.svd[DType::c64], cusolverDnZgesvd);
  EXPECT_IMPORTS(cusolver.eigen_room[DType::c64], cusolverDnZheevd_bufferSize);
  EXPECT_IMPORTS(cusolver.eigen[DType::c64], cusolverDnZheevd);
}

TEST(CudaImports, CufftMatchesItsHeader) {
  const Cufft cufft{nullptr};
  EXPECT_IMPORTS(cufft.create, cufftCreate);
  EXPECT_IMPORTS(cufft.destroy, cufftDestroy);
  EXPECT_IMPORTS(cufft.set_stream, cufftSetStream);
  EXPECT_IMPORTS(cufft.set_allocation, cufftSetAutoAllocation);
  EXPECT_IMPORTS(cufft.set_room, cufftSetWorkArea);
  EXPECT_IMPORTS(cufft.plan, cufftMakePlanMany64);
  EXPECT_IMPORTS(cufft.execute, cufftXtExec);
  EXPECT_EQ(Cufft::kinds, (std::array<int, 4>{CUFFT_C2C, CUFFT_C2C, CUFFT_R2C, CUFFT_C2R}));
  EXPECT_EQ(CUFFT_C2C + Cufft::double_precision, CUFFT_Z2Z);
  EXPECT_EQ(CUFFT_R2C + Cufft::double_precision, CUFFT_D2Z);
  EXPECT_EQ(CUFFT_C2R + Cufft::double_precision, CUFFT_Z2D);
}

TEST(CudaImports, CusparseMatchesItsHeader) {
  const Cusparse cusparse{nullptr};
  EXPECT_IMPORTS(cusparse.create, cusparseCreate);
  EXPECT_IMPORTS(cusparse.set_stream, cusparseSetStream);
  EXPECT_IMPORTS(cusparse.describe_csr, cusparseCreateCsr);
  EXPECT_IMPORTS(cusparse.describe_vector, cusparseCreateDnVec);
  EXPECT_IMPORTS(cusparse.describe_matrix, cusparseCreateDnMat);
  EXPECT_IMPORTS(cusparse.destroy_csr, cusparseDestroySpMat);
  EXPECT_IMPORTS(cusparse.destroy_vector, cusparseDestroyDnVec);
  EXPECT_IMPORTS(cusparse.destroy_matrix, cusparseDestroyDnMat);
  EXPECT_IMPORTS(cusparse.vector_room, cusparseSpMV_bufferSize);
  EXPECT_IMPORTS(cusparse.times_vector, cusparseSpMV);
  EXPECT_IMPORTS(cusparse.matrix_room, cusparseSpMM_bufferSize);
  EXPECT_IMPORTS(cusparse.times_matrix, cusparseSpMM);
  EXPECT_EQ(Cusparse::index_s32, CUSPARSE_INDEX_32I);
  EXPECT_EQ(Cusparse::column_major, CUSPARSE_ORDER_COL);
  EXPECT_EQ(Cusparse::default_algorithm, CUSPARSE_SPMM_ALG_DEFAULT);
  EXPECT_EQ(Cusparse::repeatable_algorithm, CUSPARSE_SPMV_CSR_ALG2);
}

template <class Imports>
void expect_exports(int toolkit) {
  EXPECT_NO_THROW(static_cast<void>(std::unique_ptr<const Imports>(
      open_imports<Imports>(toolkit_request(Imports::name, {Imports::file_for(toolkit)}, "")))))
      << Imports::name;
}

// KILN_TEST_TOOLKIT names another version, such as 11080, whose libraries are in KILN_LIBRARY_PATH.
TEST(CudaImports, TheRealLibrariesHaveEveryFunction) {
  const int toolkit =
      std::stoi(environment("KILN_TEST_TOOLKIT").value_or(std::to_string(CUDA_VERSION)));
  expect_exports<Cublas>(toolkit);
  expect_exports<Cusolver>(toolkit);
  expect_exports<Cufft>(toolkit);
  expect_exports<Cusparse>(toolkit);
}

}  // namespace
}  // namespace kiln::cuda
