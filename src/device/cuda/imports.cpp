#include "device/cuda/imports.h"

#include "base/settings.h"

namespace kiln::cuda {

std::vector<std::string> toolkit_folders() {
  std::vector<std::string> folders;
  for (const char* variable : {"CUDA_PATH", "CUDA_HOME"}) {
    if (const auto root = environment(variable)) folders.push_back(*root + "/lib64");
  }
  if (const auto root = environment("CONDA_PREFIX")) folders.push_back(*root + "/lib");
  folders.emplace_back("/usr/local/cuda/lib64");
  return folders;
}

}  // namespace kiln::cuda
