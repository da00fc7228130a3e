#include "device/cuda/toolkit.h"

#include <algorithm>
#include <filesystem>

#include "base/settings.h"

namespace kiln::cuda {

namespace fs = std::filesystem;

LibraryRequest toolkit_request(std::string purpose, std::vector<std::string> files,
                               std::string remedy) {
  Paths folders;
  const auto add = [&](const std::string& root, const char* pattern) {
    std::ranges::move(matching(root, pattern), std::back_inserter(folders));
  };
  const auto add_toolkit = [&](const std::string& root) {
    for (const char* pattern : {"lib64", "lib", "targets/*/lib"}) add(root, pattern);
  };
  const auto add_wheels = [&](const std::string& prefix) {
    add(prefix, "lib*/python3*/*-packages/nvidia/*/lib");
  };

  for (const char* variable : {"CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX"}) {
    if (const auto root = environment(variable)) add_toolkit(*root);
  }
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const auto prefix = environment(variable)) add_wheels(*prefix);
  }
  for (const std::string& packages : folders_in("PYTHONPATH")) add(packages, "nvidia/*/lib");
  // Kiln may itself lie in an environment's lib folder, or in a package among its wheels.
  const fs::path own = fs::path(own_path()).parent_path();
  add_wheels(own.parent_path());
  for (const fs::path& packages : {own.parent_path(), own.parent_path().parent_path()})
    add(packages, "nvidia/*/lib");
  if (const auto home = environment("HOME")) add_wheels(*home + "/.local");
  add_wheels("/usr/local");
  add_toolkit("/usr/local/cuda");
  for (const std::string& root : matching("/usr/local", "cuda-*.*")) add(root, "lib64");
  add_toolkit("/opt/cuda");
  return {std::move(purpose),
          std::move(files),
          std::move(remedy),
          folders,
          {"CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX", "VIRTUAL_ENV"}};
}

// Up to CUDA 12, each of pip's wheels has a folder of its own.
Paths folders_beside(const std::string& library) {
  const fs::path folder = fs::path(library).parent_path();
  const fs::path above = folder.parent_path().parent_path();
  Paths folders = above.filename() == "nvidia" ? matching(above, "*/lib") : Paths();
  folders.insert(folders.begin(), folder);
  return folders;
}

}  // namespace kiln::cuda
