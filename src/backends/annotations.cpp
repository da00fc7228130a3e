#include "backends/annotations.h"

#include <mutex>

#include "backends/cuda/toolkit.h"
#include "base/error.h"
#include "platform/native.h"
#include "platform/settings.h"
#include "runtime/recorder.h"

namespace kiln {
namespace {

struct Nvtx {
  Library library;
  KILN_IMPORT_AS(nvtxRangePushA, int(const char*));
  KILN_IMPORT_AS(nvtxRangePop, int());
};

void open_nvtx() {
  const auto files = is_windows
                         ? std::vector<std::string>{"nvToolsExt64_1.dll"}
                         : std::vector<std::string>{"libnvtx3interop.so.1", "libnvToolsExt.so.1"};
  try {
    const Nvtx* nvtx = open_imports<Nvtx>(
        cuda::toolkit_request("NVTX", files, "Install it from the CUDA toolkit, or nvidia-nvtx"));
    static const Annotator ranges = {nvtx->nvtxRangePushA, nvtx->nvtxRangePop};
    set_annotator(&ranges);
  } catch (const Failure& failure) {
    note("the profile has no NVTX ranges. {}", in_one_line(failure.what()));
  }
}

}  // namespace

// NVTX finds the profiler through this variable.
void annotate_if_watched() {
  static std::once_flag once;
  if (environment("NVTX_INJECTION64_PATH")) std::call_once(once, open_nvtx);
}

}  // namespace kiln
