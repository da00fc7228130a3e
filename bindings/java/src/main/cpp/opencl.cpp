// Users' own OpenCL C, built and run in the context and the queue of one of Kiln's devices.
#include <bit>

#include "api/c/arguments.h"
#include "backends/opencl/platforms.h"
#include "exec/evaluate.h"
#include "glue.h"

namespace kiln::java {
namespace {

using opencl::check;

class Source {
 public:
  Source(Device& device, const std::string& source)
      : handles_(device.native_handles()),
        id_(static_cast<cl_device_id>(handles_.device)),
        api_(opencl::api_of(id_)),
        program_(nullptr, api_.clReleaseProgram) {
    const char* start = source.c_str();
    cl_int status = CL_SUCCESS;
    program_.reset(api_.clCreateProgramWithSource(static_cast<cl_context>(handles_.context), 1,
                                                  &start, nullptr, &status));
    check(status, "clCreateProgramWithSource");
    if (api_.clBuildProgram(program_.get(), 1, &id_, "", nullptr, nullptr) == CL_SUCCESS) return;
    fail(Error::argument, "OpenCL compile failed on {}: {}", device.info().name,
         opencl::query_text(api_.clGetProgramBuildInfo, "clGetProgramBuildInfo", program_.get(),
                            id_, CL_PROGRAM_BUILD_LOG));
  }

  int largest_group(const std::string& name) const {
    size_t items = 0;
    check(api_.clGetKernelWorkGroupInfo(kernel(name).get(), id_, CL_KERNEL_WORK_GROUP_SIZE,
                                        sizeof items, &items, nullptr),
          "clGetKernelWorkGroupInfo");
    return static_cast<int>(std::min<size_t>(items, INT32_MAX));
  }

  void run(const std::string& name, cl_uint dims, const std::array<jint, 6>& sizes,
           const std::vector<jlong>& words) const {
    const Kernel function = kernel(name);
    for (size_t at = 0; 3 * at < words.size(); ++at) {
      const cl_int status = set(function.get(), at, &words[3 * at]);
      if (status != CL_SUCCESS) {
        fail(Error::argument, "the kernel {} does not take the method's argument {}: {}", name,
             at + 1, opencl::describe_failure("clSetKernelArg", status));
      }
    }
    std::array<size_t, 6> range{};
    std::ranges::copy(sizes, range.begin());
    if (std::ranges::count(range, 0) > 0) return;
    auto* queue = static_cast<cl_command_queue>(handles_.queue);
    const cl_int status = api_.clEnqueueNDRangeKernel(queue, function.get(), dims, nullptr,
                                                      range.data(), &range[3], 0, nullptr, nullptr);
    if (status == CL_INVALID_KERNEL_ARGS)
      fail(Error::argument, "the kernel {} takes more than {} arguments", name, words.size() / 3);
    check(status, "clEnqueueNDRangeKernel");
    check(api_.clFinish(queue), "clFinish");
  }

 private:
  using Kernel = std::unique_ptr<_cl_kernel, decltype(::clReleaseKernel)*>;

  Kernel kernel(const std::string& name) const {
    cl_int status = CL_SUCCESS;
    Kernel found(api_.clCreateKernel(program_.get(), name.c_str(), &status), api_.clReleaseKernel);
    if (status == CL_INVALID_KERNEL_NAME)
      fail(Error::argument, "the source has no kernel {}", name);
    check(status, "clCreateKernel");
    return found;
  }

  cl_int set(cl_kernel function, cl_uint position, const jlong* words) const {
    const auto [handle, size, bits] = std::array{words[0], words[1], words[2]};
    if (handle == 0)
      return api_.clSetKernelArg(function, position, std::abs(size), size < 0 ? nullptr : &bits);
    const auto storage = storage_of(api::held(pointer_in<void>(handle)).array());
    void* memory = storage ? storage->buffer.memory() : nullptr;
    return api_.clSetKernelArg(function, position, sizeof(cl_mem), &memory);
  }

  NativeHandles handles_;
  cl_device_id id_;
  opencl::Api api_;
  std::unique_ptr<_cl_program, decltype(::clReleaseProgram)*> program_;
};

}  // namespace
}  // namespace kiln::java

using namespace kiln;
using namespace kiln::java;

KILN_NATIVE(jlong, buildOpenCL)(JNIEnv* java, jclass /*engine*/, jlong device, jbyteArray source) {
  const KeptSignals signals;
  return guarded(java, [&] {
    return std::bit_cast<jlong>(new Source(*pointer_in<Device>(device), text_of(java, source)));
  });
}

KILN_NATIVE(void, releaseOpenCL)(JNIEnv* /*java*/, jclass /*engine*/, jlong program) {
  delete pointer_in<Source>(program);
}

KILN_NATIVE(jint, largestOpenCLGroup)
(JNIEnv* java, jclass /*engine*/, jlong program, jbyteArray name) {
  return guarded(java,
                 [&] { return pointer_in<Source>(program)->largest_group(text_of(java, name)); });
}

KILN_NATIVE(void, runOpenCL)
(JNIEnv* java, jclass /*engine*/, jlong program, jbyteArray name, jint dims, jintArray sizes,
 jlongArray words) {
  guarded(java, [&] {
    pointer_in<Source>(program)->run(text_of(java, name), dims, sizes_of(java, sizes),
                                     numbers_of(java, words));
  });
}
