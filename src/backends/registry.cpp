#include "backends/registry.h"

#include "backends/cpu/cpu_device.h"
#include "backends/cuda/cuda_device.h"
#include "backends/cuda/driver.h"
#include "backends/opencl/opencl_device.h"
#include "loader/library.h"
#include "platform/settings.h"

namespace kiln {
namespace {

constexpr size_t backend_count = backends_by_preference.size();

using Open = Devices (*)(std::vector<std::string>& skipped);

const BackendState* open_backend(Open open) {
  auto state = std::make_unique<BackendState>();
  try {
    state->devices = open(state->skipped);
  } catch (const Failure& failure) {
    const std::string reasons = joined(state->skipped, "\n");
    state->problem.emplace(
        failure.code(), reasons.empty() ? failure.what() : text("{}: {}", failure.what(), reasons));
    state->skipped.clear();
  }
  return state.release();
}

template <Open open>
const BackendState& state_once() {
  static const BackendState* const instance = open_backend(open);
  return *instance;
}

struct Row {
  const BackendState& (*state)();
  int Settings::*first_device;  // Null if it has only one.
};

// In the order of `row_of`.
constexpr std::array<Row, backend_count> rows = {{
    {state_once<cpu::open_devices>, nullptr},
    {state_once<cuda::open_devices>, &Settings::cuda_device},
    {state_once<opencl::open_devices>, &Settings::opencl_device},
}};

const Devices& working_devices(Backend backend) {
  const BackendState& state = state_of(backend);
  if (state.problem) {
    // Programs that try each back end in turn expect this code, whatever the cause.
    const Error code = backend == Backend::cpu ? state.problem->code() : Error::load_library;
    fail(code, "the {} back end does not work here: {}", backend, state.problem->what());
  }
  return state.devices;
}

Backend best_backend() {
  if (!state_of(Backend::cuda).problem) return Backend::cuda;
  const Devices& devices = state_of(Backend::opencl).devices;
  return !devices.empty() && devices.front()->info().is_gpu ? Backend::opencl : Backend::cpu;
}

bool has_nvidia_driver() {
  return std::ranges::any_of(library_records(), [](const LibraryRecord& record) {
    return record.purpose == cuda::driver_purpose &&
           (!record.path.empty() || !record.rejections.empty());
  });
}

// Says once why a back end that the user can expect is not the one they get.
Backend instead_of(Backend expected) {
  static std::array<std::atomic<bool>, backend_count> has_said;
  if (settings().strict) working_devices(expected);
  const Backend best = best_backend();
  const auto& problem = state_of(expected).problem;
  if (problem && !has_said.at(row_of(expected)).exchange(true)) {
    note("using the {} back end, because {} does not work here: {}", best, expected,
         in_one_line(problem->what()));
  }
  return best;
}

// A driver that is there but broken may have been the way to a GPU.
void note_broken_opencl_driver() {
  static std::atomic<bool> has_said;
  for (const LibraryRecord& record : library_records()) {
    if (!record.purpose.starts_with(opencl::purpose_prefix) || !record.path.empty() ||
        record.rejections.empty())
      continue;
    if (settings().strict) fail(Error::load_library, "{}", record.problem);
    if (!has_said.exchange(true))
      note("using the CPU back end, and not {}", in_one_line(record.problem));
  }
}

struct Choice {
  std::optional<Backend> flavour;
  std::array<Device*, backend_count + 1> active_by_flavour{};
  std::array<Device*, backend_count> last{};

  Device*& active() { return active_by_flavour.at(flavour ? row_of(*flavour) : backend_count); }
};

thread_local Choice choice;

// The index of a device that the user has added and then deleted.
constexpr int removed = -1;

struct Guests {
  std::mutex mutex;
  std::vector<Device*> devices;
};

Guests& guests() {
  static auto* const instance = new Guests;
  return *instance;
}

void renumber_guests() {
  auto index = static_cast<int>(state_of(Backend::opencl).devices.size());
  for (Device* guest : guests().devices) guest->renumber(index++);
}

Device* opencl_device_with(void* id, void* context) {
  for (Device* device : devices_of(Backend::opencl)) {
    const NativeHandles handles = device->native_handles();
    if (handles.device == id && (context == nullptr || handles.context == context)) return device;
  }
  return nullptr;
}

}  // namespace

const BackendState& state_of(Backend backend) { return rows.at(row_of(backend)).state(); }

Backend preferred_backend() {
  for (const Backend backend : backends_by_preference) {
    if (settings().backend == key_of(backend)) return backend;
  }
  return best_backend();
}

Backend default_backend() {
  if (!settings().backend.empty()) return preferred_backend();
  if (const auto flavour = choice.flavour)
    return state_of(*flavour).problem ? instead_of(*flavour) : *flavour;
  if (state_of(Backend::cuda).problem && has_nvidia_driver()) return instead_of(Backend::cuda);
  const Backend best = best_backend();
  if (best == Backend::cpu) note_broken_opencl_driver();
  return best;
}

std::vector<Device*> devices_of(Backend backend) {
  std::vector<Device*> devices;
  for (const auto& device : working_devices(backend)) devices.push_back(device.get());
  if (backend != Backend::opencl) return devices;
  const std::lock_guard lock(guests().mutex);
  devices.insert(devices.end(), guests().devices.begin(), guests().devices.end());
  return devices;
}

int device_count(Backend backend) { return static_cast<int>(devices_of(backend).size()); }

Device& device_at(Backend backend, int index) {
  const std::vector<Device*> devices = devices_of(backend);
  if (index < 0 || index >= std::ssize(devices)) {
    fail(Error::argument, "device is {}, but the {} back end has devices 0 to {}", index, backend,
         devices.size() - 1);
  }
  return *devices[index];
}

Device& host_device() { return device_at(Backend::cpu, 0); }

Device* add_opencl_device(const NativeHandles& handles) {
  if (opencl_device_with(handles.device, handles.context) != nullptr) return nullptr;
  // Arrays and plans may refer to it at any later time, so it is never destroyed.
  Device* device = opencl::device_over(handles).release();
  const std::lock_guard lock(guests().mutex);
  guests().devices.push_back(device);
  renumber_guests();
  return device;
}

Device& find_opencl_device(void* device, void* context) {
  if (Device* found = opencl_device_with(device, context)) return *found;
  fail(Error::argument, "Kiln has no OpenCL device {}{}. afcl::addDevice adds one", device,
       context != nullptr ? text(" in the context {}", context) : "");
}

void remove_opencl_device(Device& device) {
  {
    const std::lock_guard lock(guests().mutex);
    if (std::erase(guests().devices, &device) == 0) return;
    renumber_guests();
  }
  device.renumber(removed);
  device.close();
}

void activate(Backend backend) {
  const auto setting = rows.at(row_of(backend)).first_device;
  const int first = setting != nullptr ? settings().*setting : 0;
  Device* last = choice.last.at(row_of(backend));
  choice.active() =
      last != nullptr && last->info().index != removed ? last : &device_at(backend, first);
}

void activate_device(int index) {
  const Backend backend = active_device().info().backend;
  choice.active() = &device_at(backend, index);
  choice.last.at(row_of(backend)) = choice.active();
  choice.active()->make_current();
}

Device& active_device() {
  if (choice.active() == nullptr) activate(default_backend());
  if (choice.active()->info().index == removed) activate(Backend::opencl);
  return *choice.active();
}

std::atomic<int>& expression_depth(Backend backend) {
  const auto& first = settings().expression_depths;
  static std::array<std::atomic<int>, backend_count> depths = {first[0], first[1], first[2]};
  return depths[row_of(backend)];
}

void set_calling_library(std::optional<Backend> flavour) { choice.flavour = flavour; }

}  // namespace kiln
