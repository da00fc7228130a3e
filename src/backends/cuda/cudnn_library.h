// The parts of cuDNN 8 and 9 that Kiln calls, and how a copy that suits the toolkit is found.
#pragma once

#include "backends/cuda/imports.h"
#include "base/dtype.h"

namespace kiln::cuda {

struct Cudnn {
  static constexpr int channels_before_rows = 0, cross_correlation = 1;
  // The default lets f32 be rounded to TF32.
  static constexpr int default_math = 0, tensor_math = 1, unrounded_math = 3;
  // These add up plain products in a fixed order. Those by FFT and Winograd's lose digits.
  static constexpr int forward_by_table = 1, forward_without_room = 0, repeatable_gradient = 1;

  static constexpr int data_type(DType type) {
    if (type == DType::bf16) return 9;
    return type == DType::f16 ? 2 : type == DType::f64 ? 1 : 0;
  }
  // The first is version 8's status.
  static constexpr bool is_unsupported(int status) { return status == 9 || status / 1000 == 3; }

  // After the handle: two inputs, the convolution, the output, and the algorithm.
  using Measure = Import<int(void*, void*, void*, void*, void*, int, size_t*)>;
  using Run = Import<int(void*, const void*, void*, const void*, void*, const void*, void*, int,
                         void*, size_t, const void*, void*, void*)>;

  const Library* from;  // Only while the rest are being made.
  Import<size_t()> toolkit_version{from, "cudnnGetCudartVersion"};
  Import<size_t()> version{from, "cudnnGetVersion"};
  Import<int(void**)> create{from, "cudnnCreate"};
  Import<int(void*, void*)> set_stream{from, "cudnnSetStream"};
  Import<int(void**)> create_tensor{from, "cudnnCreateTensorDescriptor"};
  Import<int(void**)> create_filter{from, "cudnnCreateFilterDescriptor"};
  Import<int(void**)> create_convolution{from, "cudnnCreateConvolutionDescriptor"};
  Import<int(void*)> destroy_tensor{from, "cudnnDestroyTensorDescriptor"};
  Import<int(void*)> destroy_filter{from, "cudnnDestroyFilterDescriptor"};
  Import<int(void*)> destroy_convolution{from, "cudnnDestroyConvolutionDescriptor"};
  Import<int(void*, int, int, int, int, int, int)> set_tensor{from, "cudnnSetTensor4dDescriptor"};
  Import<int(void*, int, int, int, int, int, int)> set_filter{from, "cudnnSetFilter4dDescriptor"};
  Import<int(void*, int, int, int, int, int, int, int, int)> set_convolution{
      from, "cudnnSetConvolution2dDescriptor"};
  Import<int(void*, int)> set_math{from, "cudnnSetConvolutionMathType"};
  // By Correlation::Kind.
  std::array<Measure, 3> measure = {{{from, "cudnnGetConvolutionForwardWorkspaceSize"},
                                     {from, "cudnnGetConvolutionBackwardDataWorkspaceSize"},
                                     {from, "cudnnGetConvolutionBackwardFilterWorkspaceSize"}}};
  std::array<Run, 3> run = {{{from, "cudnnConvolutionForward"},
                             {from, "cudnnConvolutionBackwardData"},
                             {from, "cudnnConvolutionBackwardFilter"}}};
};

// Fails with the cause if no copy works with this toolkit, whose version is such as 12040.
const Cudnn* open_cudnn(int toolkit, const Paths& near);

}  // namespace kiln::cuda
