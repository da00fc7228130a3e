// Where the system's loader looks for libraries.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kiln {

using Paths = std::vector<std::string>;

// The folders that a variable lists, joined by colons.
Paths folders_in(const char* variable);
// What a pattern with wildcards matches, highest version first.
Paths matching(const std::string& folder, const std::string& pattern);

// The entries named `file` in those folders, broken links included.
Paths copies_in(const Paths& folders, const std::string& file);
// Those that the system would try, in its order. `runpath` comes after LD_LIBRARY_PATH.
Paths system_copies(const std::string& file, const Paths& runpath = {});
// The copy that the process has already loaded.
std::optional<std::string> loaded_copy(const std::string& file);
// The program's own run path, LD_LIBRARY_PATH as it was at the start, and the built-in folders.
Paths system_folders();
// Those that are not built in, and so come before the ldconfig cache. Linux only.
Paths folders_before_cache();

// The file that Kiln's engine was loaded from.
std::string own_path();

}  // namespace kiln
