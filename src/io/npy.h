// NumPy's .npy files. Element [i, j] there is element (i, j) here, whichever order the file has.
#pragma once

#include <filesystem>

#include "io/elements.h"

namespace kiln::io {

// It has the file's rank, which may be at most `most_axes`.
Array read_npy(Device& device, const ByteSource& file, int most_axes);
Array read_npy(Device& device, const std::filesystem::path& path, int most_axes);
// Of a file that holds one short string in ASCII.
std::string read_npy_text(const ByteSource& file);
// A failed write leaves the file as it was.
void write_npy(const std::filesystem::path& path, const Array& x);

}  // namespace kiln::io
