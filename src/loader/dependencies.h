// Follows a library's dependencies as the system's loader would, to find why it will not load. The
// loader's own message names a missing dependency as if it were the library, or nothing at all.
#pragma once

#include "loader/search_path.h"

namespace kiln {

// A library that brings in more than this is refused.
constexpr size_t most_files = 512;

struct Dependencies {
  Paths files;                // The library, and what it would bring into the process.
  Paths loaded;               // What those need that the process has already. Linux only.
  std::string fault;          // The first thing wrong, with the chain that leads to it.
  bool is_dangerous = false;  // Loading it might kill the process, or use the working directory.
};

Dependencies follow_dependencies(const std::string& path);

}  // namespace kiln
