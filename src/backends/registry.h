// Finds the devices, and remembers which one each thread uses.
#pragma once

#include <optional>
#include <string>

#include "base/error.h"
#include "runtime/device.h"

namespace kiln {

inline constexpr std::array backends_by_preference = {Backend::cuda, Backend::opencl, Backend::cpu};

struct BackendState {
  Devices devices;
  std::optional<Failure> problem;    // Why there are none.
  std::vector<std::string> skipped;  // Drivers, platforms and devices that are no good.
};

// Opens the back end if nothing has yet.
const BackendState& state_of(Backend backend);

// The one KILN_BACKEND names, or else CUDA, an OpenCL GPU or the CPU: the first that works.
Backend preferred_backend();
// The same, or the calling library's own. It says once why the user does not get what they expect.
Backend default_backend();

// These fail with the cause if the back end does not work. They never fall back to another.
int device_count(Backend backend);
Device& device_at(Backend backend, int index);
void activate(Backend backend);
Device& host_device();

std::vector<Device*> devices_of(Backend backend);

// An OpenCL device in the user's own context comes after the others. Null if it is there already.
Device* add_opencl_device(const NativeHandles& handles);
// A null context matches any. It fails if there is no such device.
Device& find_opencl_device(void* device, void* context);
// It is one that was added. Threads that use it go back to their first device.
void remove_opencl_device(Device& device);

void activate_device(int index);
Device& active_device();

// How deep an expression may grow on the back end before it is evaluated.
std::atomic<int>& expression_depth(Backend backend);

// Names the back end of the library through which the thread is calling, such as libafcuda, until
// it is cleared. Each library has its own default, and its own choice in each thread.
void set_calling_library(std::optional<Backend> flavour);

}  // namespace kiln
