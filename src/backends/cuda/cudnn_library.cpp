#include "backends/cuda/cudnn_library.h"

#include <memory>

#include "backends/cuda/toolkit.h"
#include "backends/trials.h"
#include "base/error.h"
#include "platform/native.h"

namespace kiln::cuda {
namespace {

constexpr const char* parts = is_windows ? "cudnn_*.dll" : "libcudnn_*";

// The library is a front for others, and aborts if one of them is missing when it is first needed.
// So all that Kiln needs are loaded at once, and in a trial first.
void load_parts(const Library& library) {
  if (is_windows) {  // It asks for them by name, and Windows would not look in its folder.
    const std::string folder = std::filesystem::path(library.path()).parent_path().string();
    for (const std::string& part : matching(folder, parts)) preload(part);
  }
  for (const char* part : {"Graph", "Ops", "Cnn", "OpsInfer", "OpsTrain", "CnnInfer", "CnnTrain"}) {
    const Import<int()> check(&library, text("cudnn{}VersionCheck", part), Need::optional);
    if (const int status = check.exists() ? check() : 0) {
      fail(Error::load_library, "{} gave status {}, so its files are not from one release",
           check.name(), status);
    }
  }
}

// The file's name does not say which toolkit it was built for.
std::unique_ptr<const Cudnn> checked_imports(const Library& library, int toolkit) {
  std::unique_ptr<const Cudnn> cudnn(new Cudnn{&library});
  const auto major = static_cast<int>(cudnn->toolkit_version() / 1000);
  if (major != toolkit / 1000)
    fail(Error::load_library, "it is for CUDA {}, but NVRTC is of CUDA {}", major, toolkit / 1000);
  load_parts(library);
  return cudnn;
}

// Version 9 gave the minor number a second digit.
std::string release_of(size_t version) {
  const size_t unit = version < 10000 ? 1000 : 10000;
  return text("{}.{}.{}", version / unit, version % unit / 100, version % 100);
}

void try_parts(const Library& library, std::string& toolkit) {
  checked_imports(library, std::stoi(toolkit));
}

}  // namespace

const Trial cudnn_trial = {"cuDNN", try_parts};

const Cudnn* open_cudnn(int toolkit, const Paths& near) {
  LibraryRequest request =
      toolkit_request("cuDNN", {library_file("cudnn", 9), library_file("cudnn", 8)},
                      text("Install cuDNN 8 or 9 for CUDA {}", toolkit / 1000));
  request.near = near;
  request.patience = 3;
  request.companions = parts;
  request.trial = &cudnn_trial;
  request.trial_note = std::to_string(toolkit);
  const Cudnn* cudnn = nullptr;
  open_library(request, [&](const Library& library) {
    cudnn = checked_imports(library, toolkit).release();
    return release_of(cudnn->version());
  });
  return cudnn;
}

}  // namespace kiln::cuda
