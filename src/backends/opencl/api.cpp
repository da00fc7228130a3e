#include "backends/opencl/api.h"

#include <CL/cl_ext.h>

#include "base/error.h"

namespace kiln::opencl {
namespace {

const char* name_of(cl_int status) {
#define NAME(constant) \
  case constant: return #constant
  switch (status) {
    NAME(CL_DEVICE_NOT_FOUND);
    NAME(CL_DEVICE_NOT_AVAILABLE);
    NAME(CL_COMPILER_NOT_AVAILABLE);
    NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    NAME(CL_OUT_OF_RESOURCES);
    NAME(CL_OUT_OF_HOST_MEMORY);
    NAME(CL_BUILD_PROGRAM_FAILURE);
    NAME(CL_INVALID_VALUE);
    NAME(CL_INVALID_PLATFORM);
    NAME(CL_INVALID_DEVICE);
    NAME(CL_INVALID_CONTEXT);
    NAME(CL_INVALID_COMMAND_QUEUE);
    NAME(CL_INVALID_MEM_OBJECT);
    NAME(CL_INVALID_WORK_GROUP_SIZE);
    NAME(CL_INVALID_BUFFER_SIZE);
    NAME(CL_PLATFORM_NOT_FOUND_KHR);
    default: return "an error";
  }
#undef NAME
}

}  // namespace

std::string describe_failure(const char* function, cl_int status) {
  return text("{} gave {} ({})", function, name_of(status), status);
}

void check(cl_int status, const char* function) {
  if (status == CL_SUCCESS) return;
  const bool lacks_memory =
      status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
  fail(lacks_memory ? Error::no_memory : Error::driver, "{}", describe_failure(function, status));
}

}  // namespace kiln::opencl
