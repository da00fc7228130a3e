#include "loader/search_path.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "platform/file.h"
#include "platform/settings.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

// What ldconfig knows. Its file has a 48-byte header, then 24-byte entries, then their strings.
Paths cached_copies(const std::string& file) {
  constexpr const char* cache = "/etc/ld.so.cache";
  std::error_code ignored;
  const std::string content = fs::exists(cache, ignored) ? read_file(cache) : "";
  const size_t start = content.find("glibc-ld.so.cache1.1");
  if (start == std::string::npos) return {};
  const auto number = [&](size_t offset) {
    uint32_t value = 0;
    if (start + offset + sizeof value <= content.size())
      std::memcpy(&value, &content[start + offset], sizeof value);
    return value;
  };
  const auto string = [&](size_t offset) {
    return &content[std::min(start + number(offset), content.size())];
  };
  Paths copies;
  for (size_t entry = 0; entry < std::min<size_t>(number(20), content.size() / 24); ++entry) {
    if (file != string(48 + 24 * entry + 4)) continue;
    if (const char* path = string(48 + 24 * entry + 8); fs::exists(path, ignored))
      copies.emplace_back(path);
  }
  return copies;
}

bool is_built_in(const std::string& folder) {
  const Paths listed = folders_in("LD_LIBRARY_PATH");
  return (folder.starts_with("/lib") || folder.starts_with("/usr/lib")) &&
         std::ranges::count(listed, folder) == 0;
}

// The loader first tries subfolders that are named after processors. Those matter in a relative
// folder, where whatever it could take must be seen.
Paths with_subfolders(const std::string& folder) {
  if (folder.starts_with('/')) return {folder};
  Paths folders = matching(folder,
                           "{glibc-hwcaps/*,{,tls/}{,haswell/,xeon_phi/,x86_64/,aarch64/}"
                           "{,avx512_1/,atomics/}{,x86_64/}}");
  if (folders.empty()) folders.push_back(folder);
  return folders;
}

// If Kiln was found by a relative path, that means another file once the program changes folder.
[[gnu::constructor]] void settle_own_path() { own_path(); }

}  // namespace

Paths folders_in(const char* variable) { return split(environment(variable).value_or(""), ':'); }

Paths matching(const std::string& folder, const std::string& pattern) {
  std::string escaped;
  for (const char letter : folder)
    escaped.append(std::strchr("*?[{\\", letter) != nullptr ? "\\" : "").push_back(letter);
  glob_t found{};
  glob(text("{}/{}", escaped, pattern).c_str(), GLOB_NOSORT | GLOB_BRACE, nullptr, &found);
  Paths paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::ranges::sort(
      paths, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) > 0; });
  return paths;
}

Paths copies_in(const Paths& folders, const std::string& file) {
  Paths copies;
  for (const std::string& folder : folders) {
    for (const std::string& place : with_subfolders(folder)) {
      const fs::path path = fs::path(place) / file;
      if (std::error_code ignored; exists(symlink_status(path, ignored)))
        copies.push_back(path.string());
    }
  }
  return copies;
}

Paths system_folders() {
  void* program = dlopen(nullptr, RTLD_LAZY);
  Dl_serinfo size{};
  if (dlinfo(program, RTLD_DI_SERINFOSIZE, &size) != 0) return {};
  std::vector<Dl_serinfo> storage(size.dls_size / sizeof size + 1, size);
  if (dlinfo(program, RTLD_DI_SERINFO, storage.data()) != 0) return {};
  Paths folders;
  const Dl_serpath* entries = storage[0].dls_serpath;
  for (unsigned number = 0; number < size.dls_cnt; ++number)
    folders.emplace_back(entries[number].dls_name);
  return folders;
}

Paths folders_before_cache() {
  Paths folders = system_folders();
  std::erase_if(folders, is_built_in);
  return folders;
}

Paths system_copies(const std::string& file, const Paths& runpath) {
  if (file.find('/') != std::string::npos) return copies_in({"."}, file);
  Paths early;
  Paths late;
  for (const std::string& folder : system_folders())
    (is_built_in(folder) ? late : early).push_back(folder);
  Paths copies;
  for (const Paths& more : {copies_in(early, file), copies_in(runpath, file), cached_copies(file),
                            copies_in(late, file)}) {
    copies.insert(copies.end(), more.begin(), more.end());
  }
  return copies;
}

std::optional<std::string> loaded_copy(const std::string& file) {
  struct Search {
    const std::string& file;
    std::optional<std::string> found;
  } search = {file, std::nullopt};
  const auto visit = [](dl_phdr_info* object, size_t /*size*/, void* data) {
    auto& state = *static_cast<Search*>(data);
    const fs::path path = object->dlpi_name;
    if (path == state.file || path.filename() == state.file) state.found = path.string();
    return state.found ? 1 : 0;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

std::string own_path() {
  static const auto* const path = [] {
    Dl_info info{};
    dladdr(reinterpret_cast<void*>(&own_path), &info);
    std::error_code ignored;
    return new std::string(fs::weakly_canonical(info.dli_fname, ignored).string());
  }();
  return *path;
}

}  // namespace kiln
