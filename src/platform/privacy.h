// Whether other users, apart from the administrator, can change a file or folder.
#pragma once

#include <filesystem>
#include <string>

namespace kiln {

// How they can, to follow its name: "belongs to user 7". Empty if they cannot, or it is not there.
std::string foreign_access(const std::filesystem::path& path);
std::string foreign_access(int descriptor);

// Makes it, and those above it, unless it is there. No other user may enter a new one.
void make_private_folder(const std::filesystem::path& folder);

}  // namespace kiln
