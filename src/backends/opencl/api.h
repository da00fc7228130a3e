// The OpenCL functions that Kiln calls. All but one are in version 1.1.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>

#include <string>

// clang-format off
#define KILN_FOR_EACH_OPENCL_FUNCTION(EACH) \
  EACH(clGetPlatformInfo) EACH(clGetDeviceIDs) EACH(clGetDeviceInfo) EACH(clCreateContext) \
  EACH(clReleaseContext) EACH(clCreateCommandQueue) EACH(clCreateBuffer) EACH(clReleaseMemObject) \
  EACH(clEnqueueWriteBuffer) EACH(clEnqueueReadBuffer) EACH(clEnqueueCopyBuffer) EACH(clFlush) \
  EACH(clFinish) EACH(clCreateProgramWithSource) EACH(clCreateProgramWithBinary) \
  EACH(clBuildProgram) EACH(clGetProgramBuildInfo) EACH(clGetProgramInfo) EACH(clReleaseProgram) \
  EACH(clCreateKernel) EACH(clReleaseKernel) EACH(clGetKernelWorkGroupInfo) EACH(clSetKernelArg) \
  EACH(clEnqueueNDRangeKernel) EACH(clRetainContext) EACH(clRetainCommandQueue) \
  EACH(clReleaseCommandQueue) EACH(clGetCommandQueueInfo) EACH(clGetMemObjectInfo) \
  EACH(clEnqueueMapBuffer) EACH(clEnqueueUnmapMemObject) EACH(clEnqueueMarker) \
  EACH(clWaitForEvents) EACH(clGetEventInfo) EACH(clReleaseEvent) \
  EACH(clGetEventProfilingInfo)
// clang-format on

namespace kiln::opencl {

// From the system's loader, or from one vendor's own table.
struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define KILN_DECLARE(name) decltype(::name)* name;
  KILN_FOR_EACH_OPENCL_FUNCTION(KILN_DECLARE)
#undef KILN_DECLARE
  // Only for a device of version 1.2, and even then it may be null.
  decltype(::clEnqueueBarrierWithWaitList)* clEnqueueBarrierWithWaitList;
};

// Such as "clGetDeviceIDs gave CL_OUT_OF_HOST_MEMORY (-6)".
std::string describe_failure(const char* function, cl_int status);
void check(cl_int status, const char* function);

// For the functions that are called once for a size and again for the bytes. It drops a final NUL.
template <class Function, class... Arguments>
std::string query_text(Function function, const char* name, Arguments... arguments) {
  size_t size = 0;
  check(function(arguments..., 0, nullptr, &size), name);
  std::string value(size, '\0');
  check(function(arguments..., size, value.data(), nullptr), name);
  return value.c_str();
}

}  // namespace kiln::opencl
