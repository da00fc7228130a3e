// Finds the OpenCL platforms, without letting one vendor's broken driver harm the others.
#pragma once

#include <vector>

#include "backends/opencl/api.h"

namespace kiln::opencl {

struct Platform {
  Api api;
  cl_platform_id id;
  bool is_from_loader = false;  // So other libraries, which call the loader, are safe to use.
};

// The functions of the driver that made a platform, device or other object.
Api api_of(const void* object);

// Adds to `skipped` each driver that is no good. Fails with the cause if there is no platform.
std::vector<Platform> find_platforms(std::vector<std::string>& skipped);

}  // namespace kiln::opencl
