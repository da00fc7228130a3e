// Holds our declarations of cuDNN's functions and constants to its headers.
#include <cudnn.h>

#include "backends/calling_convention.h"
#include "backends/cuda/cudnn_library.h"
#include "base/error.h"
#include "runtime/library_call.h"

// Version 9 prefers its graph interface, which version 8 has only in part.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace kiln::cuda {
namespace {

TEST(CudnnImports, FunctionsMatchTheHeader) {
  const Cudnn cudnn{nullptr};
  EXPECT_IMPORTS(cudnn.toolkit_version, cudnnGetCudartVersion);
  EXPECT_IMPORTS(cudnn.version, cudnnGetVersion);
  EXPECT_IMPORTS(cudnn.create, cudnnCreate);
  EXPECT_IMPORTS(cudnn.set_stream, cudnnSetStream);
  EXPECT_IMPORTS(cudnn.create_tensor, cudnnCreateTensorDescriptor);
  EXPECT_IMPORTS(cudnn.create_filter, cudnnCreateFilterDescriptor);
  EXPECT_IMPORTS(cudnn.create_convolution, cudnnCreateConvolutionDescriptor);
  EXPECT_IMPORTS(cudnn.destroy_tensor, cudnnDestroyTensorDescriptor);
  EXPECT_IMPORTS(cudnn.destroy_filter, cudnnDestroyFilterDescriptor);
  EXPECT_IMPORTS(cudnn.destroy_convolution, cudnnDestroyConvolutionDescriptor);
  EXPECT_IMPORTS(cudnn.set_tensor, cudnnSetTensor4dDescriptor);
  EXPECT_IMPORTS(cudnn.set_filter, cudnnSetFilter4dDescriptor);
  EXPECT_IMPORTS(cudnn.set_convolution, cudnnSetConvolution2dDescriptor);
  EXPECT_IMPORTS(cudnn.set_math, cudnnSetConvolutionMathType);
  EXPECT_IMPORTS(cudnn.measure[Correlation::forward], cudnnGetConvolutionForwardWorkspaceSize);
  EXPECT_IMPORTS(cudnn.measure[Correlation::signal_gradient],
                 cudnnGetConvolutionBackwardDataWorkspaceSize);
  EXPECT_IMPORTS(cudnn.measure[Correlation::filter_gradient],
                 cudnnGetConvolutionBackwardFilterWorkspaceSize);
  EXPECT_IMPORTS(cudnn.run[Correlation::forward], cudnnConvolutionForward);
  EXPECT_IMPORTS(cudnn.run[Correlation::signal_gradient], cudnnConvolutionBackwardData);
  EXPECT_IMPORTS(cudnn.run[Correlation::filter_gradient], cudnnConvolutionBackwardFilter);
}

TEST(CudnnImports, ConstantsMatchTheHeader) {
  EXPECT_EQ(Cudnn::channels_before_rows, CUDNN_TENSOR_NCHW);
  EXPECT_EQ(Cudnn::cross_correlation, CUDNN_CROSS_CORRELATION);
  EXPECT_EQ(Cudnn::default_math, CUDNN_DEFAULT_MATH);
  EXPECT_EQ(Cudnn::tensor_math, CUDNN_TENSOR_OP_MATH);
  EXPECT_EQ(Cudnn::unrounded_math, CUDNN_FMA_MATH);
  EXPECT_EQ(Cudnn::forward_by_table, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM);
  EXPECT_EQ(Cudnn::forward_without_room, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM);
  EXPECT_EQ(Cudnn::repeatable_gradient, CUDNN_CONVOLUTION_BWD_DATA_ALGO_1);
  EXPECT_EQ(Cudnn::repeatable_gradient, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1);
  EXPECT_EQ(Cudnn::data_type(DType::f16), CUDNN_DATA_HALF);
  EXPECT_EQ(Cudnn::data_type(DType::bf16), CUDNN_DATA_BFLOAT16);
  EXPECT_EQ(Cudnn::data_type(DType::f32), CUDNN_DATA_FLOAT);
  EXPECT_EQ(Cudnn::data_type(DType::f64), CUDNN_DATA_DOUBLE);
  EXPECT_TRUE(Cudnn::is_unsupported(CUDNN_STATUS_NOT_SUPPORTED));
  EXPECT_FALSE(Cudnn::is_unsupported(CUDNN_STATUS_EXECUTION_FAILED));
}

TEST(CudnnImports, TheRealLibraryOpensOnlyForItsOwnToolkit) {
  EXPECT_THROW(open_cudnn(10020, {}), Failure);
  const std::unique_ptr<const Cudnn> cudnn(open_cudnn(CUDART_VERSION, {}));
  EXPECT_GE(cudnn->version(), 8000);
}

}  // namespace
}  // namespace kiln::cuda
