// Sparse matrices behind af_array handles. They have a table of their own, so a function that takes
// only dense arrays cannot meet one.
#pragma once

#include "af/defines.h"
#include "ops/sparse/sparse.h"

namespace kiln::api {

struct HeldSparse {
  ops::Sparse matrix;
  Array model;  // It has the type, dims and device, and no memory.
};

// Null unless the handle is a live sparse one.
const HeldSparse* find_sparse(af_array handle);
af_array wrap(const ops::Sparse& matrix);
bool release_sparse(af_array handle);
// It must be on the active device.
ops::Sparse unwrap_sparse(af_array handle, const char* name = "in");

}  // namespace kiln::api
