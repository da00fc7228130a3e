#include "platform/system.h"

#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <sstream>

#include "base/shape.h"

namespace kiln {
namespace {

std::string content_of(const std::filesystem::path& path) {
  std::ostringstream content;
  content << std::ifstream(path).rdbuf();
  return content.str();
}

// Version 2 keeps "quota period" in one file, version 1 in two. No limit reads as "max" or -1.
std::optional<Index> processors_in(const std::filesystem::path& folder) {
  std::istringstream numbers(content_of(folder / "cpu.max") +
                             content_of(folder / "cpu.cfs_quota_us") +
                             content_of(folder / "cpu.cfs_period_us"));
  Index quota = 0;
  Index period = 0;
  if (!(numbers >> quota >> period) || quota <= 0 || period <= 0) return std::nullopt;
  return ceil_div(quota, period);
}

// No limit reads as "max" in version 2, and as nearly 2^63 in version 1.
std::optional<Index> bytes_in(const std::filesystem::path& folder) {
  std::istringstream number(content_of(folder / "memory.max") +
                            content_of(folder / "memory.limit_in_bytes"));
  Index bytes = 0;
  return number >> bytes && bytes > 0 ? std::optional(bytes) : std::nullopt;
}

std::optional<Index> tightest_limit(
    const std::string& membership, const std::filesystem::path& root, const std::string& controller,
    std::optional<Index> (*limit_in)(const std::filesystem::path&)) {
  std::optional<Index> least;
  std::istringstream lines(membership);
  for (std::string id, controllers, group; std::getline(lines, id, ':') &&
                                           std::getline(lines, controllers, ':') &&
                                           std::getline(lines, group);) {
    const bool unified = controllers.empty();
    if (!unified && ("," + controllers + ",").find("," + controller + ",") == std::string::npos)
      continue;
    std::filesystem::path folder = unified ? root : root / controller;
    for (const auto& part : std::filesystem::path(group)) {
      if (part != "/") folder /= part;
      if (const auto limit = limit_in(folder)) least = std::min(*limit, least.value_or(*limit));
    }
  }
  return least;
}

}  // namespace

std::optional<int> processor_quota(const std::string& membership,
                                   const std::filesystem::path& root) {
  return tightest_limit(membership, root, "cpu", processors_in);
}

std::optional<size_t> memory_quota(const std::string& membership,
                                   const std::filesystem::path& root) {
  return tightest_limit(membership, root, "memory", bytes_in);
}

int usable_processors() {
  cpu_set_t allowed;
  const int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  const auto quota = processor_quota(content_of("/proc/self/cgroup"), "/sys/fs/cgroup");
  return std::max(1, std::min(count, quota.value_or(count)));
}

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

ptrdiff_t core_cache_bytes() {
  const long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return bytes > 0 ? bytes : 1 << 20;
}

size_t usable_memory() {
  size_t bytes = memory_quota(content_of("/proc/self/cgroup"), "/sys/fs/cgroup")
                     .value_or(std::numeric_limits<Index>::max());
  if (struct sysinfo machine{}; sysinfo(&machine) == 0)
    bytes = std::min<size_t>(bytes, machine.totalram * machine.mem_unit);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      bytes = std::min<size_t>(bytes, limit.rlim_cur);
  }
  return bytes;
}

size_t swap_space() {
  struct sysinfo machine {};
  return sysinfo(&machine) == 0 ? machine.totalswap * machine.mem_unit : 0;
}

void* allocate_host_memory(size_t bytes) {
  constexpr size_t huge_page = size_t{2} << 20;
  const bool large = bytes >= 2 * huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? huge_page : 64, bytes) != 0) return nullptr;
  if (large) madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  return memory;
}

void free_host_memory(void* memory) { std::free(memory); }

void return_free_pages() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace kiln
