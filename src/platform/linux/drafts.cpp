#include "platform/drafts.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>

namespace kiln {
namespace {

// The one way to link an unnamed file that needs no privilege.
std::array<char, 32> proc_link(int descriptor) {
  std::array<char, 32> link{};
  std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", descriptor);
  return link;
}

}  // namespace

std::FILE* open_unnamed_file(const std::filesystem::path& folder, bool is_private) {
  constexpr mode_t everyone = 0666;
  const int descriptor =
      open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, is_private ? 0600 : everyone);
  if (descriptor < 0) return nullptr;
  // There may be no /proc, and older kernels ignore the umask on file systems without ACLs.
  struct stat facts {};
  const bool is_usable =
      stat(proc_link(descriptor).data(), &facts) == 0 && (facts.st_mode & everyone) != everyone;
  std::FILE* stream = is_usable ? fdopen(descriptor, "wb") : nullptr;
  if (stream == nullptr) close(descriptor);
  return stream;
}

bool name_file(int descriptor, const std::filesystem::path& path) {
  return linkat(AT_FDCWD, proc_link(descriptor).data(), AT_FDCWD, path.c_str(),
                AT_SYMLINK_FOLLOW) == 0;
}

FolderListing names_starting_with(const std::filesystem::path& folder, std::string_view prefix) {
  FolderListing listing;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  while (const dirent* entry = stream ? readdir(stream.get()) : nullptr) {
    if (std::string_view(entry->d_name).starts_with(prefix))
      listing.names.emplace_back(entry->d_name);
    ++listing.entries_seen;
  }
  return listing;
}

bool remove_unless_locked(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool is_free = flock(descriptor, LOCK_SH | LOCK_NB) == 0;
  const bool is_known = is_free || errno == EWOULDBLOCK;
  if (is_free) unlink(path.c_str());
  close(descriptor);
  return is_known;
}

std::string host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

}  // namespace kiln
