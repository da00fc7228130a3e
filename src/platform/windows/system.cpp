#include "platform/system.h"

#include <malloc.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "base/text.h"
#include "platform/native.h"
#include "platform/settings.h"
#include "platform/windows/win32.h"

namespace kiln {
namespace {

using namespace win32;

[[maybe_unused]] const HMODULE pinned = own_module();

// Of a key under HKEY_LOCAL_MACHINE. Of several strings, the first.
std::string registry_text(const std::string& key, const wchar_t* name) {
  return fetch_text([&](wchar_t* buffer, DWORD size) {
    const LSTATUS status =
        RegGetValueW(HKEY_LOCAL_MACHINE, wide(key).c_str(), name,
                     RRF_RT_REG_SZ | RRF_RT_REG_MULTI_SZ, nullptr, buffer, &size);
    return status == ERROR_SUCCESS ? static_cast<DWORD>(wcslen(buffer)) : 0;
  });
}

// The names for which `name_at(key, position, buffer, size)` gives a length.
template <class NameAt>
std::vector<std::string> registry_names(const std::string& path, const NameAt& name_at) {
  std::vector<std::string> names;
  HKEY key = nullptr;
  if (RegOpenKeyExW(HKEY_LOCAL_MACHINE, wide(path).c_str(), 0, KEY_READ, &key) != ERROR_SUCCESS)
    return names;
  DWORD subkeys = 0;
  DWORD values = 0;
  RegQueryInfoKeyW(key, nullptr, nullptr, nullptr, &subkeys, nullptr, nullptr, &values, nullptr,
                   nullptr, nullptr, nullptr);
  for (DWORD position = 0; position < std::max(subkeys, values); ++position) {
    std::string name = fetch_text(
        [&](wchar_t* buffer, DWORD size) { return name_at(key, position, buffer, size - 1); });
    if (!name.empty()) names.push_back(std::move(name));
  }
  RegCloseKey(key);
  return names;
}

DWORD subkey_at(HKEY key, DWORD position, wchar_t* buffer, DWORD size) {
  const LSTATUS status =
      RegEnumKeyExW(key, position, buffer, &size, nullptr, nullptr, nullptr, nullptr);
  return status == ERROR_SUCCESS ? size : 0;
}

// A driver is turned off by any value but 0.
DWORD enabled_driver_at(HKEY key, DWORD position, wchar_t* buffer, DWORD size) {
  DWORD value = 1;
  DWORD bytes = sizeof value;
  const LSTATUS status = RegEnumValueW(key, position, buffer, &size, nullptr, nullptr,
                                       reinterpret_cast<BYTE*>(&value), &bytes);
  return status == ERROR_SUCCESS && value == 0 ? size : 0;
}

}  // namespace

// The C library's copy would be in the program's code page, and may be out of date.
std::optional<std::string> environment(const char* name) {
  const std::wstring key = wide(name);
  if (GetEnvironmentVariableW(key.c_str(), nullptr, 0) <= 1) return std::nullopt;
  return fetch_text([&](wchar_t* buffer, DWORD size) {
    return GetEnvironmentVariableW(key.c_str(), buffer, size);
  });
}

// The mask is empty if the process already spans several groups of processors.
int usable_processors() {
  DWORD_PTR allowed = 0;
  DWORD_PTR all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
  return allowed != 0 ? std::popcount(allowed)
                      : std::max<int>(1, GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
}

std::string processor_name() {
  const std::string name =
      registry_text(R"(HARDWARE\DESCRIPTION\System\CentralProcessor\0)", L"ProcessorNameString");
  return name.empty() ? "CPU" : joined(split(name, ' '), " ");
}

ptrdiff_t core_cache_bytes() {
  DWORD bytes = 0;
  GetLogicalProcessorInformation(nullptr, &bytes);
  std::vector<SYSTEM_LOGICAL_PROCESSOR_INFORMATION> parts(
      bytes / sizeof(SYSTEM_LOGICAL_PROCESSOR_INFORMATION));
  GetLogicalProcessorInformation(parts.data(), &bytes);
  for (const auto& part : parts) {
    if (part.Relationship == RelationCache && part.Cache.Level == 2 && part.Cache.Size > 0)
      return part.Cache.Size;
  }
  return 1 << 20;
}

// A container is a job.
size_t usable_memory() {
  MEMORYSTATUSEX status = {sizeof status};
  size_t bytes = GlobalMemoryStatusEx(&status) != 0 ? status.ullTotalPhys
                                                    : std::numeric_limits<int64_t>::max();
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION job{};
  QueryInformationJobObject(nullptr, JobObjectExtendedLimitInformation, &job, sizeof job, nullptr);
  const DWORD limits = job.BasicLimitInformation.LimitFlags;
  if ((limits & JOB_OBJECT_LIMIT_JOB_MEMORY) != 0)
    bytes = std::min<size_t>(bytes, job.JobMemoryLimit);
  if ((limits & JOB_OBJECT_LIMIT_PROCESS_MEMORY) != 0)
    bytes = std::min<size_t>(bytes, job.ProcessMemoryLimit);
  return bytes;
}

size_t swap_space() {
  MEMORYSTATUSEX status = {sizeof status};
  GlobalMemoryStatusEx(&status);
  return std::max(status.ullTotalPageFile, status.ullTotalPhys) - status.ullTotalPhys;
}

void* allocate_host_memory(size_t bytes) { return _aligned_malloc(std::max<size_t>(bytes, 1), 64); }
void free_host_memory(void* memory) { _aligned_free(memory); }
void return_free_pages() { _heapmin(); }

std::vector<std::string> registered_opencl_drivers() {
  std::vector<std::string> drivers;
  // Display adapters and their software components. The keys of removed hardware stay behind.
  for (const char* kind :
       {"4d36e968-e325-11ce-bfc1-08002be10318", "5c4c3332-344d-483c-8739-259e934c9cc8"}) {
    const std::string devices = text(R"(SYSTEM\CurrentControlSet\Control\Class\{{{}}})", kind);
    for (const std::string& device : registry_names(devices, subkey_at)) {
      const std::string file =
          registry_text(text(R"({}\{})", devices, device), L"OpenCLDriverName");
      if (std::error_code ignored;
          std::filesystem::exists(file, ignored) && std::ranges::count(drivers, file) == 0)
        drivers.push_back(file);
    }
  }
  std::ranges::move(registry_names(R"(SOFTWARE\Khronos\OpenCL\Vendors)", enabled_driver_at),
                    std::back_inserter(drivers));
  return drivers;
}

}  // namespace kiln
