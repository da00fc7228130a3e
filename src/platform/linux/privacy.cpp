#include "platform/privacy.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/text.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

// An access list that lets anyone else write shows in the group's bits.
std::string foreign_access(const struct stat& facts) {
  if (facts.st_uid != geteuid() && facts.st_uid != 0)
    return text("belongs to user {}", facts.st_uid);
  if ((facts.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    return text("can be written by other users (mode {:o})", facts.st_mode & 07777);
  return "";
}

}  // namespace

std::string foreign_access(const fs::path& path) {
  struct stat facts {};
  return stat(path.c_str(), &facts) == 0 ? foreign_access(facts) : "";
}

std::string foreign_access(int descriptor) {
  struct stat facts {};
  return fstat(descriptor, &facts) == 0 ? foreign_access(facts) : "has no known owner";
}

void make_private_folder(const fs::path& folder) {
  if (is_directory(folder)) return;
  if (folder.has_parent_path()) make_private_folder(folder.parent_path());
  if (mkdir(folder.c_str(), S_IRWXU) == 0) return;
  const std::error_code cause(errno, std::generic_category());
  if (!is_directory(folder)) throw fs::filesystem_error("cannot make the folder", folder, cause);
}

}  // namespace kiln
