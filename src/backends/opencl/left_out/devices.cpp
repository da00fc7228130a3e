// The whole back end, when KILN_OPENCL is off.
#include "backends/opencl/opencl_device.h"
#include "base/error.h"
#include "base/left_out.h"

namespace kiln::opencl {

Devices open_devices(std::vector<std::string>& /*skipped*/) {
  fail(Error::load_library, "{}", built_without("KILN_OPENCL"));
}

std::unique_ptr<Device> device_over(const NativeHandles& /*handles*/) {
  fail(Error::load_library, "{}", built_without("KILN_OPENCL"));
}

}  // namespace kiln::opencl
