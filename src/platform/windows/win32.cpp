#include "platform/windows/win32.h"

namespace kiln::win32 {

std::wstring wide(std::string_view utf8) {
  std::wstring result(utf8.size(), L'\0');
  const auto size = static_cast<int>(utf8.size());
  result.resize(MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, result.data(), size));
  return result;
}

std::string narrow(std::wstring_view utf16) {
  std::string result(3 * utf16.size(), '\0');
  const auto size = static_cast<int>(utf16.size());
  result.resize(WideCharToMultiByte(CP_UTF8, 0, utf16.data(), size, result.data(), 3 * size,
                                    nullptr, nullptr));
  return result;
}

Handle open_shared(const wchar_t* path, DWORD access, DWORD disposition, DWORD flags) {
  HANDLE file = CreateFileW(path, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                            nullptr, disposition, flags, nullptr);
  return Handle(file != INVALID_HANDLE_VALUE ? file : nullptr);
}

// Worker threads and drivers outlive FreeLibrary, so the engine must too.
HMODULE own_module() {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<const wchar_t*>(&own_module), &module);
  return module;
}

std::string path_of_module(HMODULE module) {
  return fetch_text(
      [&](wchar_t* buffer, DWORD size) { return GetModuleFileNameW(module, buffer, size); });
}

std::string system_folder() { return fetch_text(GetSystemDirectoryW); }

}  // namespace kiln::win32
