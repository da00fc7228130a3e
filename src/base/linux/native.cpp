#include "base/native.h"

#include <dlfcn.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "base/settings.h"

namespace kiln {

namespace fs = std::filesystem;

fs::path path_of(std::string_view name) { return name; }

fs::path real_path(const fs::path& path, std::error_code& error) {
  return weakly_canonical(path, error);
}

std::string program_path() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored);
}

fs::path cache_root() {
  if (const auto folder = environment("XDG_CACHE_HOME")) return *folder;
  if (const auto folder = environment("HOME")) return fs::path(*folder) / ".cache";
  return {};
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::FILE* open_file(const fs::path& path, const char* mode) {
  return std::fopen(path.c_str(), mode);
}

bool may_write(const fs::path& path) { return access(path.c_str(), W_OK) == 0; }
bool resize_file(int descriptor, int64_t size) { return ftruncate(descriptor, size) == 0; }
bool lock_file(int descriptor) { return flock(descriptor, LOCK_EX) == 0; }

bool sync_file(int descriptor) {
  return fsync(descriptor) == 0 || errno == EINVAL;  // A pipe has no disk.
}

void print_text(const std::string& content) { std::fputs(content.c_str(), stdout); }

void* load_library(const std::string& path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) fail(Error::load_library, "{}", dlerror());
  return handle;
}

void unload_library(void* handle) { dlclose(handle); }
void* find_symbol(void* handle, const char* name) { return dlsym(handle, name); }

std::vector<std::string> registered_opencl_drivers() { return {}; }

}  // namespace kiln
