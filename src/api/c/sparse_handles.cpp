#include "api/c/sparse_handles.h"

#include "api/c/arguments.h"
#include "api/c/handle_table.h"
#include "backends/registry.h"

namespace kiln::api {
namespace {

using ops::Sparse;

HandleTable<HeldSparse>& matrices() {
  static auto* const table = new HandleTable<HeldSparse>('S');
  return *table;
}

}  // namespace

const HeldSparse* find_sparse(af_array handle) { return matrices().find(handle); }
bool release_sparse(af_array handle) { return matrices().remove(handle); }

af_array wrap(const Sparse& matrix) {
  return matrices().add(HeldSparse{
      matrix, constant(matrix.device(), {matrix.type()}, {matrix->rows, matrix->columns, 1, 1})});
}

Sparse unwrap_sparse(af_array handle, const char* name) {
  const HeldSparse* found = find_sparse(handle);
  if (found == nullptr)
    fail(Error::argument, "{} is {}, but must be sparse", name, held(handle, name).array());
  const Device& home = found->matrix.device();
  if (&home != &active_device()) {
    fail(home.info().backend == active_device().info().backend ? Error::device
                                                               : Error::backend_mismatch,
         "{} {} is on {}, but {} is active. kiln::to moves it", name, found->matrix, home,
         active_device());
  }
  return found->matrix;
}

}  // namespace kiln::api
