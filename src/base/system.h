// What Kiln asks of the operating system, apart from opening libraries and files.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

namespace kiln {

// The processors this process may use, given its affinity and container quota. At least 1.
int usable_processors();

// The processors' worth of time that a control group and its ancestors allow, if they limit it.
// Linux only. `membership` is the content of /proc/self/cgroup, `root` where the hierarchies are
// mounted.
std::optional<int> processor_quota(const std::string& membership,
                                   const std::filesystem::path& root);

std::string processor_name();
size_t physical_memory();

// Aligned to a cache line, and on huge pages if large. Null on failure.
void* allocate_host_memory(size_t bytes);
void free_host_memory(void* memory);

}  // namespace kiln
