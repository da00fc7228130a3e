// The calls that differ between systems. Like all that base/linux and base/windows define, each has
// a version in both folders.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

#ifdef _WIN32
inline constexpr bool is_windows = true;
#else
inline constexpr bool is_windows = false;
#endif

// A file's name as a program passed it. On Windows that is UTF-8 or else the program's code page.
std::filesystem::path path_of(std::string_view name);
// Absolute, with links followed as far as it exists.
std::filesystem::path real_path(const std::filesystem::path& path, std::error_code& error);
std::string program_path();
// Where programs keep their caches. Empty if there is no such place.
std::filesystem::path cache_root();

// These set errno when they fail. An open file may still be renamed or removed.
std::FILE* open_file(const std::filesystem::path& path, const char* mode);
bool may_write(const std::filesystem::path& path);
bool resize_file(int descriptor, int64_t size);
bool lock_file(int descriptor);
bool sync_file(int descriptor);

// Writes to standard output, after what the program has written there.
void print_text(const std::string& content);

// Fails with the system's message.
void* load_library(const std::string& path);
// Another instance of a library that is loaded, whose globals nothing else in the process shares.
void* load_private_copy(const std::string& path);
void unload_library(void* handle);
// Null if it is missing.
void* find_symbol(void* handle, const char* name);

// Those in Windows' registry. Linux lists its own in files.
std::vector<std::string> registered_opencl_drivers();

}  // namespace kiln
