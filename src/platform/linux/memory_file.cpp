#include "platform/linux/memory_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/error.h"

namespace kiln {
namespace {

// glibc 2.17 has neither the function nor its numbers.
int create_in_memory(const char* name) {
#ifdef __x86_64__
  constexpr long memfd_create = 319;
#else
  constexpr long memfd_create = 279;
#endif
  constexpr unsigned close_on_exec = 1;
  // Some systems insist on this, and older ones refuse it. The loader can still map the file.
  constexpr unsigned no_exec_seal = 8;
  const long sealed = syscall(memfd_create, name, close_on_exec | no_exec_seal);
  return static_cast<int>(sealed >= 0 ? sealed : syscall(memfd_create, name, close_on_exec));
}

// False, with errno, if it cannot.
bool write_all(int descriptor, std::string_view content) {
  // Writing past this limit would end the process with a signal.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && content.size() > limit.rlim_cur) {
    errno = EFBIG;
    return false;
  }
  while (!content.empty()) {
    const ssize_t count = write(descriptor, content.data(), content.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) content.remove_prefix(count);
  }
  return true;
}

}  // namespace

MemoryFile::MemoryFile(const std::string& name, std::string_view content) {
  if (access("/proc/self/fd", F_OK) == 0) descriptor_ = create_in_memory(name.c_str());
  if (descriptor_ < 0) {
    temporary_path_ = "/tmp/kiln-XXXXXX";
    descriptor_ = mkostemp(temporary_path_.data(), O_CLOEXEC);
  }
  if (descriptor_ >= 0 && write_all(descriptor_, content)) return;
  const int cause = errno;
  if (descriptor_ >= 0) discard();
  fail(Error::load_library, "{} cannot be copied ({})", name, std::strerror(cause));
}

MemoryFile::~MemoryFile() { discard(); }

void MemoryFile::discard() const {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
}

std::string MemoryFile::path_in(const std::string& process, int descriptor) const {
  return temporary_path_.empty() ? text("/proc/{}/fd/{}", process, descriptor) : temporary_path_;
}

}  // namespace kiln
