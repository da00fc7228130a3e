// Matrix Market files.
#pragma once

#include <filesystem>
#include <variant>

#include "ops/sparse/sparse.h"

namespace kiln::io {

// A coordinate file gives a CSR matrix, and an array file a dense one. The type is `precision`, or
// its complex form if the file needs that. A fault is reported with its line.
std::variant<ops::Sparse, Array> read_matrix_market(Device& device,
                                                    const std::filesystem::path& path,
                                                    DType precision);

}  // namespace kiln::io
