// Reading and replacing whole files. Failures name the path and the system's reason.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace kiln {

std::string read_file(const std::filesystem::path& path);

// Readers see the old content or the new, never part of either, even if the process dies.
void replace_file(const std::filesystem::path& path, std::string_view content);

}  // namespace kiln
