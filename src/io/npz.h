// NumPy's .npz archives, and the sparse matrices that SciPy keeps in them.
#pragma once

#include <variant>

#include "io/zip.h"
#include "ops/sparse/sparse.h"

namespace kiln::io {

// Opens what it can of zlib and libzip, for the loader's records.
void try_archive_libraries();

std::vector<std::string> keys_of_npz(const std::filesystem::path& path);
Array read_npz(Device& device, const std::filesystem::path& path, std::string_view key,
               int most_axes);
// Its only array or, if save_npz wrote it, a CSR matrix.
std::variant<ops::Sparse, Array> read_npz(Device& device, const std::filesystem::path& path,
                                          int most_axes);

}  // namespace kiln::io
