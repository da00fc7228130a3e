// The part of platform/native.h that deals with files.
#include <fcntl.h>
#include <io.h>

#include <cerrno>
#include <cstring>

#include "platform/native.h"
#include "platform/settings.h"
#include "platform/windows/win32.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;
using namespace win32;

bool refuse(DWORD error) {
  switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME: errno = ENOENT; break;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_WRITE_PROTECT: errno = EACCES; break;
    case ERROR_FILE_EXISTS: errno = EEXIST; break;
    case ERROR_DISK_FULL: errno = ENOSPC; break;
    case ERROR_FILENAME_EXCED_RANGE: errno = ENAMETOOLONG; break;
    case ERROR_INVALID_NAME: errno = EINVAL; break;
    default: errno = EIO;
  }
  return false;
}

HANDLE handle_of(int descriptor) { return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor)); }

}  // namespace

fs::path path_of(std::string_view name) {
  std::wstring result(name.size(), L'\0');
  const auto size = static_cast<int>(name.size());
  int length =
      MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, name.data(), size, result.data(), size);
  if (length == 0) length = MultiByteToWideChar(CP_ACP, 0, name.data(), size, result.data(), size);
  return result.substr(0, length);
}

// MinGW's std::filesystem knows neither links nor network shares.
fs::path real_path(const fs::path& path, std::error_code& error) {
  const Handle file = open_shared(path.c_str(), 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  const std::string real = fetch_text([&](wchar_t* buffer, DWORD size) {
    return file ? GetFinalPathNameByHandleW(file.get(), buffer, size, 0) : 0;
  });
  error.clear();
  if (real.starts_with(R"(\\?\UNC\)")) return R"(\\)" + real.substr(8);
  if (real.starts_with(R"(\\?\)")) return real.substr(4);
  const std::string full = fetch_text([&](wchar_t* buffer, DWORD size) {
    return GetFullPathNameW(path.c_str(), size, buffer, nullptr);
  });
  if (full.empty()) error = std::make_error_code(std::errc::no_such_file_or_directory);
  return full;
}

std::string program_path() { return path_of_module(nullptr); }
fs::path cache_root() { return environment("LOCALAPPDATA").value_or(""); }

// The C library's fopen would forbid renaming the file, and has no "x".
std::FILE* open_file(const fs::path& path, const char* mode) {
  const bool only_reads = std::strcmp(mode, "rb") == 0;
  const DWORD disposition = mode[0] == 'r'                      ? OPEN_EXISTING
                            : mode[0] == 'a'                    ? OPEN_ALWAYS
                            : std::strchr(mode, 'x') != nullptr ? CREATE_NEW
                                                                : CREATE_ALWAYS;
  Handle file =
      open_shared(path.c_str(), GENERIC_READ | (only_reads ? 0 : GENERIC_WRITE), disposition);
  if (!file) {
    const DWORD error = GetLastError();
    std::error_code ignored;
    const bool is_folder = is_directory(path, ignored);
    refuse(error);
    if (is_folder) errno = EISDIR;
    return nullptr;
  }
  const int flags = _O_BINARY | (mode[0] == 'a' ? _O_APPEND : 0);
  const int descriptor = _open_osfhandle(reinterpret_cast<intptr_t>(file.get()), flags);
  if (descriptor < 0) return nullptr;
  std::ignore = file.release();
  std::FILE* stream = _fdopen(descriptor, only_reads ? "rb" : "r+b");
  if (stream == nullptr) _close(descriptor);
  return stream;
}

bool may_write(const fs::path& path) { return _waccess(path.c_str(), W_OK) == 0; }

bool resize_file(int descriptor, int64_t size) {
  FILE_END_OF_FILE_INFO end = {{.QuadPart = size}};
  return SetFileInformationByHandle(handle_of(descriptor), FileEndOfFileInfo, &end, sizeof end) !=
             0 ||
         refuse(GetLastError());
}

// A lock keeps even readers from its bytes, so it is on one that no file has.
bool lock_file(int descriptor) {
  OVERLAPPED place = {};
  place.OffsetHigh = 1U << 30;
  return LockFileEx(handle_of(descriptor), LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, &place) != 0 ||
         refuse(GetLastError());
}

bool sync_file(int descriptor) {
  HANDLE file = handle_of(descriptor);
  return GetFileType(file) != FILE_TYPE_DISK || FlushFileBuffers(file) != 0 ||
         refuse(GetLastError());
}

// Programs from Visual Studio have another C library, with a buffer of its own.
void print_text(const std::string& content) {
  if (HMODULE other = GetModuleHandleW(L"ucrtbase.dll")) {
    auto* stream = reinterpret_cast<void* (*)(unsigned)>(find_symbol(other, "__acrt_iob_func"));
    auto* flush = reinterpret_cast<int (*)(void*)>(find_symbol(other, "fflush"));
    if (stream != nullptr && flush != nullptr) flush(stream(1));
  }
  std::fputs(content.c_str(), stdout);
  std::fflush(stdout);
}

}  // namespace kiln
