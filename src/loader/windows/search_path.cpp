#include "loader/search_path.h"

#include <algorithm>
#include <utility>

#include "platform/native.h"
#include "platform/settings.h"
#include "platform/windows/win32.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;
using namespace win32;

// With its numbers padded, so that v9.2 comes before v11.0.
std::string sortable(const std::string& name) {
  constexpr size_t width = 12;
  std::string key;
  for (size_t start = 0; start < name.size();) {
    const size_t end = std::min(name.find_first_not_of("0123456789", start), name.size());
    if (end > start) key.append(width - std::min(width, end - start), '0');
    key.append(name, start, end - start + 1);
    start = end + 1;
  }
  return key;
}

void add_matches(const fs::path& folder, const std::string& pattern, Paths& matches) {
  WIN32_FIND_DATAW entry;
  HANDLE search = FindFirstFileW((folder / pattern).c_str(), &entry);
  if (search == INVALID_HANDLE_VALUE) return;
  do {
    if (entry.cFileName[0] != L'.') matches.push_back((folder / narrow(entry.cFileName)).string());
  } while (FindNextFileW(search, &entry) != 0);
  FindClose(search);
}

std::string folder_of(const std::string& file) { return fs::path(file).parent_path().string(); }

// MinGW's std::filesystem would say so of a network share too.
bool is_relative(const std::string& path) {
  const size_t slash = path.find_first_of("/\\");
  return slash != 0 && !(slash == 2 && path[1] == ':');
}

}  // namespace

Paths folders_in(const char* variable) {
  std::string list = environment(variable).value_or("");
  std::erase(list, '"');
  return split(list, ';');
}

Paths matching(const std::string& folder, const std::string& pattern) {
  Paths paths = {folder};
  for (const std::string& part : split(pattern, '/')) {
    for (const std::string& parent : std::exchange(paths, {})) add_matches(parent, part, paths);
  }
  std::ranges::sort(paths, std::greater(), sortable);
  return paths;
}

// LoadLibraryEx takes only whole paths with backslashes. A relative one would lead from the current
// folder, where anyone may have put a DLL.
Paths copies_in(const Paths& folders, const std::string& file) {
  Paths copies;
  for (const std::string& folder : folders) {
    const fs::path path = fs::path(folder) / file;
    if (is_relative(path.string()) || GetFileAttributesW(path.c_str()) == INVALID_FILE_ATTRIBUTES)
      continue;
    copies.push_back(fetch_text([&](wchar_t* buffer, DWORD size) {
      return GetFullPathNameW(path.c_str(), size, buffer, nullptr);
    }));
  }
  return copies;
}

// Unlike Windows, Kiln leaves out the current folder.
Paths system_folders() {
  Paths folders = {folder_of(own_path()), folder_of(program_path()), system_folder()};
  std::ranges::move(folders_in("PATH"), std::back_inserter(folders));
  return folders;
}

Paths system_copies(const std::string& file, const Paths& runpath) {
  if (fs::path(file).has_parent_path()) return copies_in({""}, file);
  Paths copies = copies_in(runpath, file);
  std::ranges::move(copies_in(system_folders(), file), std::back_inserter(copies));
  return copies;
}

std::optional<std::string> loaded_copy(const std::string& file) {
  HMODULE module = GetModuleHandleW(wide(file).c_str());
  return module != nullptr ? std::optional(path_of_module(module)) : std::nullopt;
}

std::string own_path() {
  std::error_code ignored;
  return real_path(path_of_module(own_module()), ignored).string();
}

}  // namespace kiln
