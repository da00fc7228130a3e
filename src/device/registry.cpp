#include "device/registry.h"

#include <bit>

#include "base/error.h"
#include "base/settings.h"
#include "device/cpu/cpu_device.h"
#include "device/cuda/cuda_device.h"

namespace kiln {
namespace {

struct Platform {
  std::vector<std::unique_ptr<Device>> devices;
  std::optional<Failure> problem;
};

Platform* open_platform(Backend backend) {
  auto platform = std::make_unique<Platform>();
  try {
    if (backend == Backend::cpu) platform->devices.push_back(cpu::open_device());
    if (backend == Backend::cuda) platform->devices = cuda::open_devices();
    if (backend == Backend::opencl) fail(Error::load_library, "this Kiln has no such back end");
  } catch (const Failure& failure) {
    platform->problem = failure;
  }
  return platform.release();
}

template <Backend backend>
const Platform& platform_once() {
  static const Platform* const instance = open_platform(backend);
  return *instance;
}

const Platform& platform(Backend backend) {
  if (backend == Backend::cpu) return platform_once<Backend::cpu>();
  if (backend == Backend::cuda) return platform_once<Backend::cuda>();
  return platform_once<Backend::opencl>();
}

const Platform& working_platform(Backend backend) {
  const Platform& found = platform(backend);
  if (found.problem) {
    // Programs that try each back end in turn expect this code, whatever the cause.
    const Error code = backend == Backend::cpu ? found.problem->code() : Error::load_library;
    fail(code, "the {} back end does not work here: {}", backend, found.problem->what());
  }
  return found;
}

struct Choice {
  Device* active = nullptr;
  std::array<int, backends_by_preference.size()> last_index{};

  int& index_in(Backend backend) {
    return last_index.at(std::countr_zero(static_cast<unsigned>(backend)));
  }
};

thread_local Choice choice;

}  // namespace

std::optional<std::string> backend_problem(Backend backend) {
  const auto& problem = platform(backend).problem;
  if (!problem) return std::nullopt;
  return problem->what();
}

Backend default_backend() {
  const std::string& wanted = settings().backend;
  if (wanted == "cpu") return Backend::cpu;
  if (!wanted.empty()) return wanted == "cuda" ? Backend::cuda : Backend::opencl;
  for (const Backend backend : backends_by_preference) {
    if (!platform(backend).problem) return backend;
  }
  return Backend::cpu;
}

int device_count(Backend backend) {
  return static_cast<int>(working_platform(backend).devices.size());
}

Device& device_at(Backend backend, int index) {
  const int count = device_count(backend);
  if (index < 0 || index >= count) {
    fail(Error::argument, "device is {}, but the {} back end has devices 0 to {}", index, backend,
         count - 1);
  }
  return *platform(backend).devices[index];
}

void activate(Backend backend) { choice.active = &device_at(backend, choice.index_in(backend)); }

void activate_device(int index) {
  const Backend backend = active_device().info().backend;
  choice.active = &device_at(backend, index);
  choice.index_in(backend) = index;
}

Device& active_device() {
  if (choice.active == nullptr) activate(default_backend());
  return *choice.active;
}

}  // namespace kiln
