// ArrayFire's files, which hold a list of arrays of rank 4, each under a key.
#pragma once

#include <filesystem>

#include "exec/primitives.h"

namespace kiln::io {

// Gives the array's place in the list. Whatever goes wrong, the file keeps the arrays that it had.
int save_array(const std::filesystem::path& path, std::string_view key, const Array& x,
               bool appends);

// The first place with this key.
std::optional<int> find_array(const std::filesystem::path& path, std::string_view key);
Array read_array(Device& device, const std::filesystem::path& path, Index place);
Array read_array(Device& device, const std::filesystem::path& path, std::string_view key);

}  // namespace kiln::io
