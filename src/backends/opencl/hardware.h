// Asks OpenCL's devices what they are, and lists those that Kiln can use.
#pragma once

#include "backends/opencl/platforms.h"
#include "base/text.h"
#include "runtime/device.h"

namespace kiln::opencl {

struct Hardware {
  Platform platform;
  cl_device_id id;

  template <class T>
  T number(cl_device_info what) const {
    T value{};
    check(platform.api.clGetDeviceInfo(id, what, sizeof value, &value, nullptr), "clGetDeviceInfo");
    return value;
  }

  std::string words(cl_device_info what) const {
    return query_text(platform.api.clGetDeviceInfo, "clGetDeviceInfo", id, what);
  }
  std::string platform_name() const {
    return query_text(platform.api.clGetPlatformInfo, "clGetPlatformInfo", platform.id,
                      CL_PLATFORM_NAME);
  }
  bool has(const std::string& extension) const {
    return std::ranges::count(split(words(CL_DEVICE_EXTENSIONS), ' '), extension) > 0;
  }
  bool is(cl_device_type type) const {
    return (number<cl_device_type>(CL_DEVICE_TYPE) & type) != 0;
  }
};

// Fails with the cause if Kiln cannot use the device.
DeviceInfo info_of(const Hardware& hardware);

struct Candidate {
  Hardware hardware;
  DeviceInfo info;
  int rank;
};

// Best first. Adds to `skipped` each driver, platform or device that is no good.
std::vector<Candidate> list_hardware(std::vector<std::string>& skipped);

}  // namespace kiln::opencl
