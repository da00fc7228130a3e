#include "base/system.h"

#include <sched.h>
#include <sys/mman.h>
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
std::optional<int> quota_in(const std::filesystem::path& folder) {
  std::istringstream numbers(content_of(folder / "cpu.max") +
                             content_of(folder / "cpu.cfs_quota_us") +
                             content_of(folder / "cpu.cfs_period_us"));
  Index quota = 0;
  Index period = 0;
  if (!(numbers >> quota >> period) || quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(ceil_div(quota, period));
}

}  // namespace

std::optional<int> processor_quota(const std::string& membership,
                                   const std::filesystem::path& root) {
  std::optional<int> least;
  std::istringstream lines(membership);
  for (std::string id, controllers, group; std::getline(lines, id, ':') &&
                                           std::getline(lines, controllers, ':') &&
                                           std::getline(lines, group);) {
    const bool unified = controllers.empty();
    if (!unified && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    std::filesystem::path folder = unified ? root : root / "cpu";
    for (const auto& part : std::filesystem::path(group)) {
      if (part != "/") folder /= part;
      if (const auto quota = quota_in(folder)) least = std::min(*quota, least.value_or(*quota));
    }
  }
  return least;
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

size_t physical_memory() {
  const long pages = sysconf(_SC_PHYS_PAGES);
  const long page_size = sysconf(_SC_PAGESIZE);
  if (pages <= 0 || page_size <= 0) return std::numeric_limits<size_t>::max();
  return static_cast<size_t>(pages) * static_cast<size_t>(page_size);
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

}  // namespace kiln
