// The part of base/native.h that loads DLLs.
#include <span>

#include "base/dependencies.h"
#include "base/error.h"
#include "base/native.h"
#include "base/windows/win32.h"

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

void unload_library(void* handle) { FreeLibrary(static_cast<HMODULE>(handle)); }

void* find_symbol(void* handle, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle), name));
}

}  // namespace kiln
