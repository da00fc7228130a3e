#include "base/library.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <sstream>

#include "base/error.h"
#include "base/settings.h"

namespace kiln {
namespace {

struct Record {
  std::mutex mutex;
  std::vector<LoadAttempt> attempts;
};

Record& record() {
  static auto* const instance = new Record;
  return *instance;
}

void remember(LoadAttempt attempt) {
  const std::lock_guard lock(record().mutex);
  std::erase_if(record().attempts, [&](const LoadAttempt& earlier) {
    return earlier.purpose == attempt.purpose && earlier.file == attempt.file;
  });
  record().attempts.push_back(std::move(attempt));
}

std::vector<std::string> candidates(const std::string& file,
                                    const std::vector<std::string>& folders) {
  std::vector<std::string> paths;
  const auto look_in = [&](const std::string& folder) {
    const auto path = std::filesystem::path(folder) / file;
    std::error_code ignored;
    if (!folder.empty() && exists(symlink_status(path, ignored))) paths.push_back(path.string());
  };
  std::istringstream preferred(environment("KILN_LIBRARY_PATH").value_or(""));
  for (std::string folder; std::getline(preferred, folder, ':');) look_in(folder);
  paths.push_back(file);
  std::for_each(folders.begin(), folders.end(), look_in);
  return paths;
}

}  // namespace

std::optional<Library> Library::find(const std::string& purpose,
                                     const std::vector<std::string>& files,
                                     const std::vector<std::string>& folders) {
  for (const std::string& file : files) {
    for (const std::string& path : candidates(file, folders)) {
      void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
      if (handle == nullptr) {
        remember({purpose, path, dlerror()});
        continue;
      }
      link_map* map = nullptr;
      const std::string opened = dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : path;
      remember({purpose, opened, ""});
      return Library(handle, opened);
    }
  }
  return std::nullopt;
}

Library Library::require(const std::string& purpose, const std::vector<std::string>& files,
                         const std::string& remedy, const std::vector<std::string>& folders) {
  if (auto library = find(purpose, files, folders)) return *library;
  std::vector<std::string> problems;
  for (const LoadAttempt& attempt : load_attempts()) {
    if (attempt.purpose == purpose && !attempt.problem.empty()) problems.push_back(attempt.problem);
  }
  fail(Error::load_library, "{} did not load ({}). {}", purpose, joined(problems, "; "), remedy);
}

void* Library::symbol(const char* name, bool required) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr && required) {
    fail(Error::load_symbol, "{} has no function {}, so it is too old or another library", path_,
         name);
  }
  return address;
}

std::vector<LoadAttempt> load_attempts() {
  const std::lock_guard lock(record().mutex);
  return record().attempts;
}

}  // namespace kiln
