// The parts of NVIDIA's libraries that Kiln calls, declared here so that building needs no toolkit.
// Handles are void*, and results and enumerations int. A test holds all this to the real headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "loader/library.h"

namespace kiln::cuda {

enum class Need { required, optional };

template <class Signature>
class Import;

template <class Result, class... Arguments>
class Import<Result(Arguments...)> {
 public:
  // Without a library it only knows its name.
  Import(const Library* library, std::string symbol, Need need = Need::required)
      : name_(std::move(symbol)) {
    if (library == nullptr) return;
    using Function = Result(Arguments...);
    function_ = need == Need::required ? library->function<Function>(name())
                                       : library->optional_function<Function>(name());
  }

  const char* name() const { return name_.c_str(); }
  bool exists() const { return function_ != nullptr; }
  Result operator()(Arguments... arguments) const { return function_(arguments...); }

 private:
  std::string name_;
  Result (*function_)(Arguments...) = nullptr;
};

// The first version of CUDA_KERNEL_NODE_PARAMS.
struct KernelNode {
  void* function;
  std::array<unsigned, 3> groups, threads;
  unsigned shared_bytes;
  void** arguments;
  void** extra = nullptr;
};

struct Driver {
  static constexpr int out_of_memory = 2;
  static constexpr int shutting_down = 4;
  static constexpr int stub_library = 34;
  static constexpr int no_device = 100;
  static constexpr int not_ready = 600;
  static constexpr int peer_already_enabled = 704;
  static constexpr int driver_mismatch = 803;
  static constexpr int no_forward_compatibility = 804;
  static constexpr std::array wrong_target = {200, 209, 218, 221, 222, 223};
  static constexpr int processor_count = 16;
  static constexpr int capability_major = 75;
  static constexpr int capability_minor = 76;
  static constexpr unsigned default_stream_flags = 0;
  static constexpr uintptr_t per_thread_stream = 2;
  static constexpr unsigned event_without_timing = 2;
  static constexpr int memory_type = 2;
  static constexpr int most_dynamic_shared_bytes = 8;
  static constexpr int tensor_of_u8 = 0, tensor_of_u16 = 1;
  static constexpr int swizzle_128_bytes = 3, promote_128_bytes = 2;

  const Library* from;  // Only while the rest are being made.
  Import<int(unsigned)> init{from, "cuInit"};
  Import<int(int*)> version{from, "cuDriverGetVersion"};
  Import<int(int, const char**)> error_name{from, "cuGetErrorName"};
  Import<int(int, const char**)> error_text{from, "cuGetErrorString"};
  Import<int(int*)> device_count{from, "cuDeviceGetCount"};
  Import<int(int*, int)> device{from, "cuDeviceGet"};
  Import<int(char*, int, int)> device_name{from, "cuDeviceGetName"};
  Import<int(int*, int, int)> device_attribute{from, "cuDeviceGetAttribute"};
  Import<int(size_t*, int)> device_memory{from, "cuDeviceTotalMem_v2"};
  Import<int(void**, int)> retain_context{from, "cuDevicePrimaryCtxRetain"};
  Import<int(void**)> get_context{from, "cuCtxGetCurrent"};
  Import<int(void*)> set_context{from, "cuCtxSetCurrent"};
  Import<int(void**, unsigned)> create_stream{from, "cuStreamCreate"};
  Import<int(void*)> destroy_stream{from, "cuStreamDestroy_v2"};
  Import<int(void*, void**)> context_of_stream{from, "cuStreamGetCtx"};
  Import<int(void*)> wait_for_stream{from, "cuStreamSynchronize"};
  Import<int(void*)> query_stream{from, "cuStreamQuery"};
  Import<int(void*, void*, unsigned)> queue_wait{from, "cuStreamWaitEvent"};
  Import<int()> wait_for_context{from, "cuCtxSynchronize"};
  Import<int(void**, size_t)> allocate{from, "cuMemAlloc_v2"};
  Import<int(void*)> release{from, "cuMemFree_v2"};
  Import<int(void**, size_t)> allocate_pinned{from, "cuMemAllocHost_v2"};
  Import<int(void*)> release_pinned{from, "cuMemFreeHost"};
  Import<int(void*, int, void*)> pointer_attribute{from, "cuPointerGetAttribute"};
  Import<int(void**, unsigned)> create_event{from, "cuEventCreate"};
  Import<int(void*, void*)> record_event{from, "cuEventRecord"};
  Import<int(void*)> wait_for_event{from, "cuEventSynchronize"};
  Import<int(void*)> query_event{from, "cuEventQuery"};
  Import<int(float*, void*, void*)> elapsed_time{from, "cuEventElapsedTime"};
  Import<int(void*)> destroy_event{from, "cuEventDestroy_v2"};
  Import<int(void*, const void*, size_t, void*)> upload{from, "cuMemcpyHtoDAsync_v2"};
  Import<int(void*, void*, size_t, void*)> download{from, "cuMemcpyDtoHAsync_v2"};
  Import<int(void*, void*, size_t, void*)> copy{from, "cuMemcpyDtoDAsync_v2"};
  Import<int(int*, int, int)> can_access_peer{from, "cuDeviceCanAccessPeer"};
  Import<int(void*, unsigned)> enable_peer{from, "cuCtxEnablePeerAccess"};
  Import<int(void*, void*, void*, void*, size_t, void*)> copy_from_peer{from, "cuMemcpyPeerAsync"};
  Import<int(void**, const void*)> load_module{from, "cuModuleLoadData"};
  Import<int(void*)> unload_module{from, "cuModuleUnload"};
  Import<int(void**, void*, const char*)> find_function{from, "cuModuleGetFunction"};
  Import<int(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*,
             void**, void**)>
      launch{from, "cuLaunchKernel"};
  // The second came with CUDA 12.0.
  Import<int(void*, int, int)> set_function_attribute{from, "cuFuncSetAttribute", Need::optional};
  Import<int(void*, int, uint32_t, void*, const uint64_t*, const uint64_t*, const uint32_t*,
             const uint32_t*, int, int, int, int)>
      encode_tensor_map{from, "cuTensorMapEncodeTiled", Need::optional};
  // The last of these came with CUDA 11.4.
  Import<int(void**, unsigned)> create_graph{from, "cuGraphCreate", Need::optional};
  Import<int(void*)> destroy_graph{from, "cuGraphDestroy", Need::optional};
  Import<int(void*)> destroy_executable{from, "cuGraphExecDestroy", Need::optional};
  Import<int(void*, void*)> launch_graph{from, "cuGraphLaunch", Need::optional};
  Import<int(void**, void*, void* const*, size_t, const KernelNode*)> add_kernel_node{
      from, "cuGraphAddKernelNode", Need::optional};
  Import<int(void*, void*, const KernelNode*)> update_kernel_node{
      from, "cuGraphExecKernelNodeSetParams", Need::optional};
  Import<int(void**, void*, unsigned long long)> instantiate_graph{
      from, "cuGraphInstantiateWithFlags", Need::optional};
};

struct Nvrtc {
  const Library* from;  // Only while the rest are being made.
  Import<int(int*, int*)> version{from, "nvrtcVersion"};
  Import<const char*(int)> error_text{from, "nvrtcGetErrorString"};
  Import<int(void**, const char*, const char*, int, const char* const*, const char* const*)> create{
      from, "nvrtcCreateProgram"};
  Import<int(void**)> destroy{from, "nvrtcDestroyProgram"};
  Import<int(void*, int, const char* const*)> compile{from, "nvrtcCompileProgram"};
  Import<int(void*, size_t*)> log_size{from, "nvrtcGetProgramLogSize"};
  Import<int(void*, char*)> log{from, "nvrtcGetProgramLog"};
  Import<int(void*, size_t*)> ptx_size{from, "nvrtcGetPTXSize"};
  Import<int(void*, char*)> ptx{from, "nvrtcGetPTX"};
  // These came with toolkits 11.1 and 11.2.
  Import<int(void*, size_t*)> cubin_size{from, "nvrtcGetCUBINSize", Need::optional};
  Import<int(void*, char*)> cubin{from, "nvrtcGetCUBIN", Need::optional};
  Import<int(int*)> target_count{from, "nvrtcGetNumSupportedArchs", Need::optional};
  Import<int(int*)> targets{from, "nvrtcGetSupportedArchs", Need::optional};
};

}  // namespace kiln::cuda
