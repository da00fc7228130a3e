// Lists the engine's devices as objects of com.aparapi.internal.run.Hardware.
#include <bit>

#include "backends/cuda/context.h"
#include "backends/opencl/hardware.h"
#include "backends/registry.h"
#include "glue.h"
#include "platform/settings.h"

namespace kiln::java {
namespace {

// Its Device.TYPE, and its platform's name, vendor and version.
std::array<std::string, 4> origin_of(Device& device) {
  const DeviceInfo& info = device.info();
  if (info.backend == Backend::cpu) return {"CPU", "Kiln", "Kiln", "Kiln " KILN_VERSION};
  if (info.backend == Backend::cuda)
    return {"GPU", "Kiln CUDA", "NVIDIA Corporation", "CUDA " + info.toolkit};
  auto* id = static_cast<cl_device_id>(device.native_handles().device);
  const opencl::Hardware hardware = {{opencl::api_of(id)}, id};
  const auto ask = [&](cl_platform_info what) {
    return opencl::query_text(hardware.platform.api.clGetPlatformInfo, "clGetPlatformInfo",
                              hardware.number<cl_platform_id>(CL_DEVICE_PLATFORM), what);
  };
  return {info.is_gpu                       ? "GPU"
          : hardware.is(CL_DEVICE_TYPE_CPU) ? "CPU"
                                            : "ACC",
          ask(CL_PLATFORM_NAME), ask(CL_PLATFORM_VENDOR), ask(CL_PLATFORM_VERSION)};
}

jobject describe(JNIEnv* java, jclass type, Device& device, jlong id) {
  const DeviceInfo& info = device.info();
  const auto [kind, platform, vendor, version] = origin_of(device);
  const std::array texts = {kind, info.name, platform, vendor, version};
  jobjectArray words =
      made(java->NewObjectArray(texts.size(), made(java->FindClass("java/lang/String")), nullptr));
  for (jsize at = 0; at < std::ssize(texts); ++at)
    java->SetObjectArrayElement(words, at, made(java->NewStringUTF(texts[at].c_str())));
  jlongArray numbers =
      array_of(java, {std::bit_cast<jlong>(&device), id, static_cast<jlong>(info.target.memory),
                      static_cast<jlong>(info.target.largest_allocation),
                      static_cast<jlong>(info.target.shared_bytes), info.target.compute_units,
                      info.target.largest_group, info.target.has_doubles ? 1 : 0,
                      info.backend == Backend::opencl ? 1 : 0});
  jmethodID constructor = made(java->GetMethodID(type, "<init>", "([Ljava/lang/String;[J)V"));
  return made(java->NewObject(type, constructor, words, numbers));
}

jobjectArray describe(JNIEnv* java, const std::vector<Device*>& devices) {
  const auto count = static_cast<jsize>(devices.size());
  if (java->EnsureLocalCapacity(16 * count + 16) != JNI_OK) throw std::bad_alloc();
  jclass type = made(java->FindClass("com/aparapi/internal/run/Hardware"));
  jobjectArray all = made(java->NewObjectArray(count, type, nullptr));
  for (jsize at = 0; at < count; ++at)
    java->SetObjectArrayElement(all, at, describe(java, type, *devices[at], at + 1));
  return all;
}

// Kiln's own CPU back end comes before OpenCL's. Java sorts them by type.
std::vector<Device*> listed_devices() {
  Device& first = active_device();
  std::vector<Device*> devices = {&first};
  for (const Backend backend : {Backend::cuda, Backend::cpu, Backend::opencl}) {
    if (!settings().backend.empty() && backend != first.info().backend) continue;
    for (const auto& device : state_of(backend).devices) {
      if (device.get() != &first) devices.push_back(device.get());
    }
  }
  return devices;
}

}  // namespace
}  // namespace kiln::java

using namespace kiln;
using namespace kiln::java;

extern "C" JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* /*machine*/, void* /*reserved*/) {
  // A Java kernel never needs Kiln's context, and other libraries need their own to stay current.
  cuda::restore_contexts();
  return JNI_VERSION_1_8;
}

KILN_NATIVE(jobjectArray, devices)(JNIEnv* java, jclass /*engine*/) {
  const KeptSignals signals;
  return guarded(java, [&] { return describe(java, listed_devices()); });
}

KILN_NATIVE(jobjectArray, openCLDevices)(JNIEnv* java, jclass /*engine*/) {
  const KeptSignals signals;
  return guarded(java, [&] { return describe(java, devices_of(Backend::opencl)); });
}
