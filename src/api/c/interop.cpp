// The streams, contexts and queues that let a program's own CUDA or OpenCL work beside Kiln's.
#define AF_DEFINE_CUDA_TYPES
#include "af/cuda.h"
#include "af/opencl.h"
#include "api/c/custom_manager.h"
#include "api/c/entry.h"
#include "backends/registry.h"
#include "exec/evaluate.h"
#include "exec/queue.h"

namespace kiln::api {
namespace {

Device& active_device_of(Backend backend) {
  Device& device = active_device();
  if (device.info().backend != backend) {
    device_count(backend);  // It gives the cause if that back end does not work.
    fail(Error::not_supported, "it needs the {} back end, but {} is active", backend,
         device.info().backend);
  }
  return device;
}

Device& sharing_queue(Device& device) {
  device.shares_queue = true;
  flush_queue(device);
  return device;
}

NativeHandles cuda_handles(int id) {
  active_device_of(Backend::cuda);
  NativeHandles handles = sharing_queue(device_numbered(id)).native_handles();
  active_device().native_handles();  // The thread's CUDA calls go back to the active device.
  return handles;
}

NativeHandles opencl_handles() { return active_device_of(Backend::opencl).native_handles(); }

Device& opencl_device(cl_device_id id, cl_context context) {
  active_device_of(Backend::opencl);
  require_pointer(id, "dev");
  return find_opencl_device(id, context);
}

afcl_platform platform_named(std::string name) {
  std::ranges::transform(name, name.begin(), [](char letter) { return letter | ' '; });
  constexpr std::array<std::pair<const char*, afcl_platform>, 7> known = {
      {{"amd", AFCL_PLATFORM_AMD},
       {"apple", AFCL_PLATFORM_APPLE},
       {"gen ocl", AFCL_PLATFORM_BEIGNET},
       {"intel", AFCL_PLATFORM_INTEL},
       {"nvidia", AFCL_PLATFORM_NVIDIA},
       {"portable computing language", AFCL_PLATFORM_POCL},
       {"pocl", AFCL_PLATFORM_POCL}}};
  for (const auto& [word, platform] : known) {
    if (name.find(word) != std::string::npos) return platform;
  }
  return AFCL_PLATFORM_UNKNOWN;
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err afcu_get_stream(cudaStream_t* stream, int id) {
  return entry(stream, [&] { return cuda_handles(id).queue; });
}

af_err afcu_get_native_id(int* nativeid, int id) {
  return entry(nativeid, [&] {
    active_device_of(Backend::cuda);
    return device_numbered(id).info().ordinal;
  });
}

af_err afcu_set_native_id(int nativeid) {
  return entry([&] {
    active_device_of(Backend::cuda);
    for (const Device* device : devices_of(Backend::cuda)) {
      if (device->info().ordinal == nativeid) return activate_device(device->info().index);
    }
    fail(Error::argument, "nativeid is {}, which is not a GPU that Kiln can use", nativeid);
  });
}

af_err afcu_cublasSetMathMode(cublasMath_t mode) {
  return entry([&] {
    constexpr int tf32_mode = 3;
    constexpr int mode_bits = 15;  // The others are flags.
    const int chosen = mode & mode_bits;
    Device& device = active_device_of(Backend::cuda);
    launch_owed_work(device);  // Products that are waiting keep the mode in which they were called.
    device.allows_tf32 = chosen == CUBLAS_TENSOR_OP_MATH || chosen == tf32_mode;
  });
}

af_err afcl_get_context(cl_context* ctx, bool retain) {
  return entry(ctx, [&] {
    return active_device_of(Backend::opencl)
        .native_handles(retain ? Retain::context : Retain::nothing)
        .context;
  });
}

af_err afcl_get_queue(cl_command_queue* queue, bool retain) {
  return entry(queue, [&] {
    return sharing_queue(active_device_of(Backend::opencl))
        .native_handles(retain ? Retain::queue : Retain::nothing)
        .queue;
  });
}

af_err afcl_get_device_id(cl_device_id* id) {
  return entry(id, [] { return opencl_handles().device; });
}

af_err afcl_set_device_id(cl_device_id id) {
  return entry([&] { activate_device(opencl_device(id, nullptr).info().index); });
}

af_err afcl_add_device_context(cl_device_id dev, cl_context ctx, cl_command_queue que) {
  return entry([&] {
    active_device_of(Backend::opencl);
    require_pointer(dev, "dev");
    require_pointer(ctx, "ctx");
    Device* added = add_opencl_device({.context = ctx, .queue = que, .device = dev});
    for (const Space space : {Space::device, Space::pinned}) {
      if (CustomManager* manager = CustomManager::installed(space); manager && added)
        manager->add(*added);
    }
  });
}

af_err afcl_set_device_context(cl_device_id dev, cl_context ctx) {
  return entry([&] {
    require_pointer(ctx, "ctx");
    activate_device(opencl_device(dev, ctx).info().index);
  });
}

af_err afcl_delete_device_context(cl_device_id dev, cl_context ctx) {
  return entry([&] {
    require_pointer(ctx, "ctx");
    Device& device = opencl_device(dev, ctx);
    if (device.info().index < std::ssize(state_of(Backend::opencl).devices))
      fail(Error::argument, "ctx {} is Kiln's own, and only an added one can be deleted",
           static_cast<void*>(ctx));
    for (const Space space : {Space::device, Space::pinned}) {
      if (CustomManager* manager = CustomManager::installed(space)) manager->remove(device);
    }
    remove_opencl_device(device);
  });
}

af_err afcl_get_device_type(afcl_device_type* res) {
  return entry(res, [] {
    const int kind = opencl_handles().kind;
    for (const auto type : {AFCL_DEVICE_TYPE_GPU, AFCL_DEVICE_TYPE_CPU, AFCL_DEVICE_TYPE_ACC}) {
      if ((kind & type) != 0) return type;
    }
    return AFCL_DEVICE_TYPE_UNKNOWN;
  });
}

af_err afcl_get_platform(afcl_platform* res) {
  return entry(res, [] { return platform_named(opencl_handles().platform); });
}
