// The Windows API, and the conversions between its UTF-16 and Kiln's UTF-8.
#pragma once

#define WIN32_LEAN_AND_MEAN
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>
#undef near

#include <memory>
#include <string>
#include <string_view>

namespace kiln::win32 {

// The most letters that a path or a variable may have, with its final zero.
inline constexpr DWORD longest_text = 32768;

std::wstring wide(std::string_view utf8);
std::string narrow(std::wstring_view utf16);

// For the functions that fill a buffer and return the length. Empty if that fails.
template <class Function>
std::string fetch_text(const Function& fill) {
  std::wstring buffer(longest_text, L'\0');
  const DWORD length = fill(buffer.data(), longest_text);
  return length < longest_text ? narrow({buffer.data(), length}) : "";
}

struct CloseIt {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, CloseIt>;

// Null on failure. It keeps nobody else from the file.
Handle open_shared(const wchar_t* path, DWORD access, DWORD disposition, DWORD flags = 0);

// The DLL or program that holds Kiln's engine.
HMODULE own_module();
// With null, the program's.
std::string path_of_module(HMODULE module);
std::string system_folder();

}  // namespace kiln::win32
