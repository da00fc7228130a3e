#include "backends/cuda/toolkit.h"

#include <algorithm>
#include <filesystem>

#include "platform/native.h"
#include "platform/settings.h"

namespace kiln::cuda {
namespace {

namespace fs = std::filesystem;

// Within pip's folder named nvidia. On Windows, CUDA 13 moved its DLLs a level down everywhere.
Paths wheel_folders() { return is_windows ? Paths{"*/bin/x86_64", "*/bin"} : Paths{"*/lib"}; }

struct Search {
  Paths folders;

  void add(const fs::path& root, const std::string& pattern) {
    std::ranges::move(matching(root.string(), pattern), std::back_inserter(folders));
  }

  void add_toolkit(const fs::path& root) {
    for (const std::string& pattern :
         is_windows ? Paths{"bin/x64", "bin", "Library/bin/x64", "Library/bin"}
                    : Paths{"lib64", "lib", "targets/*/lib"})
      add(root, pattern);
  }

  void add_wheels(const fs::path& root, const char* packages) {
    for (const std::string& pattern : wheel_folders())
      add(root, text("{}nvidia/{}", packages, pattern));
  }

  void add_environment(const fs::path& prefix) {
    add_wheels(prefix, is_windows ? "Lib/site-packages/" : "lib*/python3*/*-packages/");
  }

  void add_usual_on_linux() {
    if (const auto home = environment("HOME")) add_environment(*home + "/.local");
    add_environment("/usr/local");
    add_toolkit("/usr/local/cuda");
    for (const std::string& root : matching("/usr/local", "cuda-*.*")) add(root, "lib64");
    add_toolkit("/opt/cuda");
  }

  void add_usual_on_windows() {
    if (const auto data = environment("APPDATA"))
      add_wheels(*data, "Python/Python3*/site-packages/");
    if (const auto data = environment("LOCALAPPDATA"))
      add_wheels(*data, "Programs/Python/Python3*/Lib/site-packages/");
    if (const auto programs = environment("ProgramFiles")) {
      for (const std::string& root : matching(*programs, "NVIDIA GPU Computing Toolkit/CUDA/v*"))
        add_toolkit(root);
    }
  }
};

}  // namespace

std::string library_file(const char* name, int major) {
  return text(is_windows ? "{}64_{}.dll" : "lib{}.so.{}", name, major);
}

LibraryRequest toolkit_request(std::string purpose, std::vector<std::string> files,
                               std::string remedy) {
  Search search;
  for (const char* variable : {"CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX"}) {
    if (const auto root = environment(variable)) search.add_toolkit(*root);
  }
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const auto prefix = environment(variable)) search.add_environment(*prefix);
  }
  for (const std::string& packages : folders_in("PYTHONPATH")) search.add_wheels(packages, "");
  // Kiln may itself lie in an environment's lib folder, or in a package among its wheels.
  const fs::path own = fs::path(own_path()).parent_path();
  search.add_environment(own.parent_path());
  for (const fs::path& packages : {own.parent_path(), own.parent_path().parent_path()})
    search.add_wheels(packages, "");
  is_windows ? search.add_usual_on_windows() : search.add_usual_on_linux();
  return {std::move(purpose),
          std::move(files),
          std::move(remedy),
          search.folders,
          {"CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX", "VIRTUAL_ENV"}};
}

// Up to CUDA 12, each of pip's wheels has a folder of its own.
Paths folders_beside(const std::string& library) {
  const fs::path folder = fs::path(library).parent_path();
  const fs::path above = folder.parent_path().parent_path();
  Paths folders =
      above.filename() == "nvidia" ? matching(above.string(), wheel_folders().back()) : Paths();
  folders.insert(folders.begin(), folder.string());
  return folders;
}

}  // namespace kiln::cuda
