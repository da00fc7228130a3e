#include "af/device.h"

#include <cstdio>

#include "af/backend.h"
#include "af/internal.h"
#include "af/util.h"
#include "api/c/entry.h"
#include "api/c/sparse_handles.h"
#include "api/c/uncounted.h"
#include "api/thin/engine_interface.h"
#include "backends/registry.h"
#include "exec/evaluate.h"
#include "exec/queue.h"
#include "kiln/devices.h"
#include "kiln/statistics.h"
#include "platform/disk_cache.h"
#include "platform/native.h"

namespace kiln::api {
namespace {

Backend active_backend() { return active_device().info().backend; }

int available_backends() {
  int mask = 0;
  for (const Backend backend : backends_by_preference) {
    if (!state_of(backend).problem) mask |= static_cast<int>(backend);
  }
  return mask;
}

Backend to_backend(af_backend backend) {
  switch (backend) {
    case AF_BACKEND_DEFAULT: return default_backend();
    case AF_BACKEND_CPU:
    case AF_BACKEND_CUDA:
    case AF_BACKEND_OPENCL: return static_cast<Backend>(backend);
    case AF_BACKEND_ONEAPI:
      fail(Error::load_library,
           "Kiln has no oneAPI back end: it reaches Intel GPUs through OpenCL");
    default:
      fail(Error::argument, "the back end is {}, which is not an af_backend",
           static_cast<int>(backend));
  }
}

std::string info_text() {
  std::string lines = text("ArrayFire v{} ({}, 64-bit {}, build {})\n", AF_VERSION,
                           active_backend(), is_windows ? "Windows" : "Linux", af_get_revision());
  for (int index = 0; index < device_count(active_backend()); ++index) {
    const Device& device = device_numbered(index);
    const DeviceInfo& info = device.info();
    lines += text(&device == &active_device() ? "[{}]" : "-{}-", index);
    lines += text(" {}, {} MB, {}, {}\n", info.name, info.target.memory >> 20, info.architecture,
                  info.toolkit);
  }
  return lines;
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_init() {
  return entry([] { active_device(); });
}
af_err af_info() {
  return entry([] { print_text(info_text()); });
}
af_err af_info_string(char** str, bool /*verbose*/) {
  return entry(str, [] { return allocated_text(info_text()); });
}

af_err af_device_info(char* d_name, char* d_platform, char* d_toolkit, char* d_compute) {
  return entry([&] {
    for (const char* output : {d_name, d_platform, d_toolkit, d_compute})
      require_pointer(output, "an output");
    const DeviceInfo& info = active_device().info();
    constexpr size_t long_field = 64;
    constexpr size_t short_field = 10;
    std::snprintf(d_name, long_field, "%s", info.name.c_str());
    std::snprintf(d_platform, short_field, "%s", describe(info.backend));
    std::snprintf(d_toolkit, long_field, "%s", info.toolkit.c_str());
    std::snprintf(d_compute, short_field, "%s", info.architecture.c_str());
  });
}

af_err af_get_device_count(int* num_of_devices) {
  return entry(num_of_devices, [] { return device_count(active_backend()); });
}
af_err af_get_device(int* device) {
  return entry(device, [] { return active_device().info().index; });
}
af_err af_set_device(int device) {
  return entry([&] { activate_device(device); });
}
af_err af_sync(int device) {
  return entry([&] {
    count_all(device_numbered(device));
    finish(device_numbered(device));
  });
}

af_err af_get_dbl_support(bool* available, int device) {
  return entry(available, [&] { return device_numbered(device).target().has_doubles; });
}

// Halves are only stored, and computed as floats, so every device has them.
af_err af_get_half_support(bool* available, int device) {
  return entry(available, [&] {
    device_numbered(device);
    return true;
  });
}

af_err af_set_kernel_cache_directory(const char* path, int override_env) {
  return entry([&] {
    if (to_text(path, "path").empty()) fail(Error::argument, "path is empty");
    DiskCache::choose_folder(path_of(path), override_env != 0);
  });
}

af_err af_get_kernel_cache_directory(size_t* length, char* path) {
  return entry([&] {
    const std::string folder = DiskCache::user_folder().string();
    if (path == nullptr) {
      require_pointer(length, "length");
      *length = folder.size();
      return;
    }
    const size_t room = length != nullptr ? *length : folder.size();
    if (room < folder.size())
      fail(Error::size, "length is {}, but the path needs {} bytes", room, folder.size());
    std::copy_n(folder.c_str(), std::min(room, folder.size() + 1), path);
  });
}

af_err af_get_max_jit_len(int* jitLen) {
  return entry(jitLen, [] { return expression_depth(active_backend()).load(); });
}

af_err af_set_max_jit_len(int jitLen) {
  return entry([&] {
    if (jitLen < 1) fail(Error::argument, "jitLen is {}, but must be at least 1", jitLen);
    expression_depth(active_backend()) = jitLen;
  });
}

af_err af_set_backend(af_backend bknd) {
  return entry([&] { activate(to_backend(bknd)); });
}

af_err af_get_active_backend(af_backend* backend) { return entry(backend, active_backend); }
af_err af_get_available_backends(int* backends) { return entry(backends, available_backends); }

af_err af_get_backend_count(unsigned* num_backends) {
  return entry(num_backends,
               [] { return std::popcount(static_cast<unsigned>(available_backends())); });
}

af_err af_get_backend_id(af_backend* backend, af_array in) {
  return entry(backend, [&] { return described(in, "in").device().info().backend; });
}

af_err af_get_device_id(int* device, af_array in) {
  return entry(device, [&] { return described(in, "in").device().info().index; });
}

af_err kiln_to(af_array* out, af_array in, af_backend backend, int device) {
  return entry(out, [&] {
    Device& target = device_at(to_backend(backend), device);
    const HeldSparse* sparse = find_sparse(in);
    return sparse != nullptr ? wrap(sparse->matrix.moved_to(target))
                             : wrap(moved_to(target, held(in, "in").array()));
  });
}

af_backend kilnCallingThrough(af_backend flavour) {
  thread_local af_backend current = AF_BACKEND_DEFAULT;
  set_calling_library(flavour == AF_BACKEND_DEFAULT ? std::nullopt
                                                    : std::optional(static_cast<Backend>(flavour)));
  return std::exchange(current, flavour);
}

af_err kiln_get_statistics(kiln_statistics* statistics) {
  return entry(statistics, [] {
    Device& device = active_device();
    flush_queue(device);
    return kiln_statistics{device.launches(), device.compilations(), device.pool().bytes_in_use(),
                           device.pool().peak_bytes()};
  });
}

af_err kiln_reset_peak_bytes() {
  return entry([] {
    flush_queue(active_device());
    active_device().pool().reset_peak();
  });
}
