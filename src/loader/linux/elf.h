// Reads what a shared library asks of the loader, without running or mapping any of it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace kiln {

struct ElfFile {
  struct VersionNeed {
    std::string library;
    std::string version;
  };

  // Why it cannot be loaded into this process, to follow its name: "is truncated…". Else empty.
  std::string fault;
  bool is_foreign = false;    // It is for another kind of process, so the system passes over it.
  bool is_dangerous = false;  // It is damaged, so loading it might kill the process.

  uint64_t name_entry = 0;  // Where the file has its DT_SONAME, if it has one.
  std::vector<std::string> needed;
  std::vector<std::string> rpath;
  std::vector<std::string> runpath;
  std::vector<VersionNeed> version_needs;
  std::set<std::string> versions;
};

ElfFile read_elf(const std::filesystem::path& path);

}  // namespace kiln
