// The part of platform/native.h that loads DLLs.
#include <span>

#include "base/error.h"
#include "loader/dependencies.h"
#include "platform/disk_cache.h"
#include "platform/file.h"
#include "platform/native.h"
#include "platform/privacy.h"
#include "platform/windows/win32.h"

namespace kiln {
namespace {

using namespace win32;

// Null on failure, with the error, and with no dialogue box.
HMODULE try_to_load(const std::string& path, DWORD& error) {
  DWORD usual = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX, &usual);
  HMODULE module =
      LoadLibraryExW(wide(path).c_str(), nullptr,
                     LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  error = GetLastError();
  SetThreadErrorMode(usual, nullptr);
  return module;
}

std::string words_for(DWORD error) {
  const std::string words = fetch_text([&](wchar_t* buffer, DWORD size) {
    return FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr,
                          error, 0, buffer, size / 2, nullptr);
  });
  return words.substr(0, words.find_last_not_of(".\r\n") + 1);
}

}  // namespace

// The search that finds the DLLs beside a library leaves out PATH. So if it fails, Kiln loads the
// dependencies that it finds itself, and Windows then takes those.
void* load_library(const std::string& path) {
  DWORD error = 0;
  HMODULE module = try_to_load(path, error);
  if (module == nullptr && error != ERROR_DLL_INIT_FAILED) {
    if (const Dependencies found = follow_dependencies(path); found.fault.empty()) {
      std::vector<HMODULE> helpers;
      for (const std::string& file : std::span(found.files).subspan(1))
        helpers.push_back(try_to_load(file, error));
      module = try_to_load(path, error);
      for (HMODULE helper : helpers) FreeLibrary(helper);
    }
  }
  if (module == nullptr)
    fail(Error::load_library, "{}: {} (error {})", path, words_for(error), error);
  return module;
}

// Windows knows a DLL by its file, and cannot delete one that is loaded. So the copy has another
// name, and stays in the cache for the next process.
void* load_private_copy(const std::string& path) {
  const std::filesystem::path folder = DiskCache::user_folder();
  if (folder.empty()) fail(Error::load_library, "there is no cache folder for a copy of it");
  const std::string content = read_file(path, Error::load_library);
  const std::filesystem::path copy =
      absolute(folder) / text("copy-{:016x}.dll", std::hash<std::string>()(content));
  const auto is_there = [&] {
    std::error_code ignored;
    return exists(copy, ignored) && read_file(copy) == content;
  };
  try {
    make_private_folder(folder);
    if (!is_there()) replace_privately(copy, content);
  } catch (const Failure&) {
    if (!is_there()) throw;  // Else another process has just written and loaded it.
  }
  return load_library(copy.string());
}

void unload_library(void* handle) { FreeLibrary(static_cast<HMODULE>(handle)); }

void* find_symbol(void* handle, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle), name));
}

}  // namespace kiln
