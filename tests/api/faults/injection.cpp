#include "injection.h"

#include <dlfcn.h>
#include <malloc.h>

#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

namespace {

std::string_view failing_kind;
std::atomic<long> calls_left = 0;
std::atomic<bool> is_armed = false;

bool should_fail(std::string_view kind) {
  if (!is_armed || kind != failing_kind) return false;
  const long left = calls_left--;
  return kind == "heap" ? left == 0 : left <= 0;
}

struct Hook {
  std::string_view function;
  std::string_view kind;
  int status;
  int status_argument = -1;  // Where it puts the status, if it returns an object.
};

constexpr Hook hooks[] = {
    {"LLVMTargetMachineEmitToMemoryBuffer", "compile", 1},
    {"cuMemAlloc_v2", "memory", 2},
    {"cuMemAllocHost_v2", "memory", 2},
    {"nvrtcCompileProgram", "compile", 1},
    {"cuModuleLoadData", "compile", 2},
    {"cuLaunchKernel", "launch", 701},
    {"cuGraphLaunch", "launch", 701},
    {"cuMemcpyHtoDAsync_v2", "launch", 999},
    {"cuMemcpyDtoHAsync_v2", "launch", 999},
    {"cuMemcpyDtoDAsync_v2", "launch", 999},
    {"cublasGemmStridedBatchedEx", "launch", 13},
    {"cufftXtExec", "launch", 6},
    {"cusparseSpMV", "launch", 6},
    {"clCreateBuffer", "memory", -4, 4},
    {"clBuildProgram", "compile", -11},
    {"clEnqueueNDRangeKernel", "launch", -5},
    {"clEnqueueWriteBuffer", "launch", -5},
    {"clEnqueueReadBuffer", "launch", -5},
    {"clEnqueueCopyBuffer", "launch", -5},
};
constexpr size_t hook_count = std::size(hooks);

std::array<void*, hook_count> originals;

// Each of those takes only words, and no more than this many.
template <size_t number, size_t... position>
void* stand_in(std::index_sequence<position...> /*arguments*/) {
  const auto function = +[](decltype(position)... words) -> size_t {
    constexpr Hook hook = hooks[number];
    if (!should_fail(hook.kind))
      return reinterpret_cast<size_t (*)(decltype(position)...)>(originals[number])(words...);
    if constexpr (hook.status_argument < 0) {
      return hook.status;
    } else {
      *std::bit_cast<int*>(std::array{words...}[hook.status_argument]) = hook.status;
      return 0;
    }
  };
  return reinterpret_cast<void*>(function);
}

template <size_t... number>
void* stand_in_for(size_t wanted, std::index_sequence<number...> /*all*/) {
  return std::array{stand_in<number>(std::make_index_sequence<23>())...}[wanted];
}

bool is_from_kiln(const void* caller) {
  Dl_info place{};
  return dladdr(caller, &place) != 0 &&
         std::string_view(place.dli_fname).find("libaf.so") != std::string_view::npos;
}

}  // namespace

void fail_after(std::string_view kind, long good_calls) {
  failing_kind = kind;
  calls_left = good_calls;
  is_armed = true;
}

bool stop_failing() {
  is_armed = false;
  return calls_left < 0;
}

void* operator new(size_t bytes) {
  if (should_fail("heap")) throw std::bad_alloc();
  return std::malloc(bytes);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

// The CPU's arrays come from here.
extern "C" int posix_memalign(void** memory, size_t alignment, size_t bytes) noexcept {
  if (is_armed && is_from_kiln(__builtin_return_address(0)) && should_fail("memory")) return ENOMEM;
  *memory = memalign(alignment, bytes);
  return *memory != nullptr ? 0 : ENOMEM;
}

// Kiln finds every function of a back end through this.
extern "C" void* dlsym(void* library, const char* name) noexcept {
  static auto* const find =
      reinterpret_cast<decltype(&dlsym)>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34"));
  void* const function = find(library, name);
  for (size_t number = 0; number < hook_count && function != nullptr; ++number) {
    if (hooks[number].function != name || !is_from_kiln(__builtin_return_address(0))) continue;
    originals.at(number) = function;
    return stand_in_for(number, std::make_index_sequence<hook_count>());
  }
  return function;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop
