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

// The same for their limit on memory, in bytes.
std::optional<size_t> memory_quota(const std::string& membership,
                                   const std::filesystem::path& root);

std::string processor_name();
// Of a core's second cache, or a usual size if the system does not say.
ptrdiff_t core_cache_bytes();
// The machine's memory, or less if a container or the process's own limits allow less.
size_t usable_memory();
size_t swap_space();

// Aligned to a cache line, and on huge pages if large. Null on failure.
void* allocate_host_memory(size_t bytes);
void free_host_memory(void* memory);
// Makes the C library give the system the free pages in the middle of its heap.
void return_free_pages();

}  // namespace kiln
