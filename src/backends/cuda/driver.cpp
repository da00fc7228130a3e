#include "backends/cuda/driver.h"

#include <algorithm>
#include <array>

#include "backends/cuda/compiler.h"
#include "backends/trials.h"
#include "base/error.h"
#include "platform/native.h"
#include "platform/settings.h"

namespace kiln::cuda {
namespace {

constexpr int oldest_version = 11000;

// A driver that has not started may not even name its errors, so these are our own words.
const char* explanation(int status) {
  switch (status) {
    case Driver::shutting_down:
      return "CUDA_ERROR_DEINITIALIZED: the process is ending, and the driver has shut down. Do "
             "this work before main returns, or on the CPU back end";
    case Driver::stub_library:
      return "CUDA_ERROR_STUB_LIBRARY: this is the toolkit's stub for linking, not the driver. "
             "Take its folder off the search path";
    case Driver::no_device:
      return "CUDA_ERROR_NO_DEVICE: it sees no GPU. In a container, pass --gpus all";
    case Driver::driver_mismatch:
      return "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH: this library and the kernel module are from "
             "different drivers. Reboot after an update";
    case Driver::no_forward_compatibility:
      return "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE: this forward-compatibility library does "
             "not serve this GPU. Remove cuda-compat, or update the driver";
    default: return nullptr;
  }
}

void try_starting(const Library& library, std::string& /*note*/) {
  library.function<int(unsigned)>("cuInit")(0);
}

}  // namespace

const Trial driver_trial = {"CUDA", try_starting};

bool is_wrong_target(int status) { return std::ranges::count(Driver::wrong_target, status) > 0; }

Runtime Runtime::open() {
  const LibraryRequest request = {
      .purpose = driver_purpose,
      .files = {is_windows ? "nvcuda.dll" : "libcuda.so.1"},
      .remedy = text(
          "If this machine has an NVIDIA GPU, check the driver with nvidia-smi, or install it{}",
          is_windows ? "" : " (nvidia-driver, which holds libcuda1)"),
      .folders = is_windows ? Paths()
                            : Paths{"/usr/lib/wsl/lib", "/usr/lib/aarch64-linux-gnu/nvidia",
                                    "/usr/lib/aarch64-linux-gnu/tegra", "/usr/local/nvidia/lib64"},
      .trial = &driver_trial,
      // Waking several idle GPUs is slow.
      .patience = 3};
  std::optional<Runtime> runtime;
  open_library(request, [&](const Library& library) {
    return "for CUDA " + version_text(runtime.emplace(Runtime(library)).version);
  });
  return *runtime;
}

// An old or false driver lacks functions, so it is asked what it is before they are imported.
Runtime::Runtime(const Library& library) : driver{nullptr} {
  const int status = library.function<int(unsigned)>(driver.init.name())(0);
  if (status != 0) {
    if (explanation(status) == nullptr) driver = {&library};
    const auto visible = std::getenv("CUDA_VISIBLE_DEVICES");
    fail(Error::driver, "{}{}", describe_failure(driver.init.name(), status),
         visible != nullptr ? text(". CUDA_VISIBLE_DEVICES is \"{}\"", visible) : "");
  }
  library.function<int(int*)>(driver.version.name())(&version);
  if (version < oldest_version) {
    fail(Error::driver,
         "the driver is for CUDA {}, and 11.0 is needed, so update it to release 450 or later",
         version_text(version));
  }
  driver = {&library};
}

std::string Runtime::describe_failure(const char* function, int status) const {
  if (const char* known = explanation(status))
    return text("{} gave error {}, {}", function, status, known);
  const char* name = nullptr;
  const char* words = nullptr;
  driver.error_name(status, &name);
  driver.error_text(status, &words);
  return text("{} gave error {}, {}: {}", function, status,
              name != nullptr ? name : "which has no name",
              words != nullptr ? words : "the driver does not explain it");
}

void Runtime::check(int status, const char* function) const {
  if (status == 0) return;
  fail(status == Driver::out_of_memory ? Error::no_memory : Error::driver, "{}",
       describe_failure(function, status));
}

}  // namespace kiln::cuda
