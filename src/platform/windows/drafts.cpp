#include "platform/drafts.h"

#include <cerrno>

#include "platform/settings.h"
#include "platform/windows/win32.h"

namespace kiln {

std::FILE* open_unnamed_file(const std::filesystem::path& /*folder*/, bool /*is_private*/) {
  return nullptr;
}

bool name_file(int /*descriptor*/, const std::filesystem::path& /*path*/) {
  errno = ENOSYS;
  return false;
}

FolderListing names_starting_with(const std::filesystem::path& folder, std::string_view prefix) {
  FolderListing listing;
  const std::filesystem::path pattern = folder / (std::string(prefix) + "*");
  WIN32_FIND_DATAW entry;
  HANDLE search = FindFirstFileW(pattern.c_str(), &entry);
  if (search == INVALID_HANDLE_VALUE) return listing;
  const auto close = [](HANDLE open) { FindClose(open); };
  const std::unique_ptr<void, decltype(close)> guard(search, close);
  do {
    // The pattern also matches other cases of letters.
    if (std::string name = win32::narrow(entry.cFileName); name.starts_with(prefix))
      listing.names.push_back(std::move(name));
    ++listing.entries_seen;
  } while (FindNextFileW(search, &entry) != 0);
  return listing;
}

// An opening that shares nothing fails while the writer has the file open, locked or not.
bool remove_unless_locked(const std::filesystem::path& path) {
  HANDLE file = CreateFileW(path.c_str(), DELETE, 0, nullptr, OPEN_EXISTING,
                            FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT, nullptr);
  if (file == INVALID_HANDLE_VALUE) return GetLastError() == ERROR_SHARING_VIOLATION;
  CloseHandle(file);
  return true;
}

std::string host_name() { return environment("COMPUTERNAME").value_or(""); }

}  // namespace kiln
