#include "platform/native.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "platform/exit.h"
#include "platform/settings.h"

namespace kiln {
namespace {

// exit destroys its thread's locals before it runs any handler, even one that a library is
// registering on another thread just then.
[[gnu::constructor]] void watch_main_thread() {
  if (syscall(SYS_gettid) != getpid()) return;
  thread_local const struct Watch {
    ~Watch() { begin_exit_of_main_thread(); }
  } watch;
}

}  // namespace

namespace fs = std::filesystem;

fs::path path_of(std::string_view name) { return name; }

fs::path real_path(const fs::path& path, std::error_code& error) {
  return weakly_canonical(path, error);
}

std::string program_path() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored);
}

// A relative one would be in whatever folder the program runs.
fs::path cache_root() {
  const fs::path chosen = environment("XDG_CACHE_HOME").value_or("");
  const fs::path home = environment("HOME").value_or("");
  return chosen.is_absolute() ? chosen : home.is_absolute() ? home / ".cache" : fs::path();
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

// A program that this one starts must not inherit the file, and with it the lock.
std::FILE* open_file(const fs::path& path, const char* mode) {
  if (!std::string_view(mode).ends_with('p'))
    return std::fopen(path.c_str(), text("{}e", mode).c_str());
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0) return nullptr;
  std::FILE* stream = fdopen(descriptor, "wb");
  if (stream == nullptr) close(descriptor);
  return stream;
}

bool may_write(const fs::path& path) { return access(path.c_str(), W_OK) == 0; }
bool resize_file(int descriptor, int64_t size) { return ftruncate(descriptor, size) == 0; }
bool lock_file(int descriptor) { return flock(descriptor, LOCK_EX) == 0; }

bool sync_file(int descriptor) {
  return fsync(descriptor) == 0 || errno == EINVAL;  // A pipe has no disk.
}

void print_text(const std::string& content) {
  std::fputs(content.c_str(), stdout);
  std::fflush(stdout);  // Python and Julia have buffers of their own.
}

void* load_library(const std::string& path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) fail(Error::load_library, "{}", dlerror());
  return handle;
}

void unload_library(void* handle) { dlclose(handle); }
void* find_symbol(void* handle, const char* name) { return dlsym(handle, name); }

std::vector<std::string> registered_opencl_drivers() { return {}; }

}  // namespace kiln
