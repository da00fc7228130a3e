#include "af/sparse.h"

#include "api/c/entry.h"
#include "api/c/sparse_handles.h"
#include "backends/registry.h"
#include "exec/exposure.h"

namespace kiln::api {
namespace {

using ops::Format;
using ops::Sparse;

Format to_format(af_storage storage, const char* name) {
  if (storage == AF_STORAGE_DENSE)
    fail(Error::argument, "{} is AF_STORAGE_DENSE, but must be CSR, CSC or COO", name);
  if (storage < AF_STORAGE_CSR || storage > AF_STORAGE_COO)
    refuse_enum(name, storage, "af_storage");
  return static_cast<Format>(storage);
}

void require_floats(DType type, const char* name) {
  if (!is_floating(type) || is_narrow_float(type))
    fail(Error::different_types, "{} is {}, but must be f32, f64, c32 or c64", name, type);
}

Sparse sparse_from(af_array dense, const char* name, Format format) {
  const Array x = unwrap(dense, name);
  if (x.size(2) * x.size(3) != 1)
    fail(Error::size, "{} is {}, but must have at most 2 dims", name, x);
  require_floats(x.type(), name);
  return ops::sparse_of(x, format);
}

Array indices_of(af_array handle, const char* name) {
  Array indices = unwrap(handle, name);
  if (indices.type() != DType::s32)
    fail(Error::argument, "{} is {}, but must be s32", name, indices);
  return indices;
}

Array borrowed(const void* data, const char* name, af_source source, DType type, Index count) {
  if (count > 0) require_pointer(data, name);
  if (count == 0 || !is_on_device(source)) return upload(active_device(), type, {count}, data);
  return adopt(active_device(), type, {count}, const_cast<void*>(data));
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_create_sparse_array(af_array* out, dim_t nRows, dim_t nCols, af_array values,
                              af_array rowIdx, af_array colIdx, af_storage stype) {
  return entry(out, [&] {
    const ops::SparseParts parts = {to_format(stype, "stype"),
                                    nRows,
                                    nCols,
                                    unwrap(values, "values"),
                                    indices_of(rowIdx, "rowIdx"),
                                    indices_of(colIdx, "colIdx")};
    require_floats(parts.values.type(), "values");
    return wrap(ops::checked_sparse(parts));
  });
}

af_err af_create_sparse_array_from_ptr(af_array* out, dim_t nRows, dim_t nCols, dim_t nNZ,
                                       const void* values, const int* rowIdx, const int* colIdx,
                                       af_dtype type, af_storage stype, af_source src) {
  return entry(out, [&] {
    const Format format = to_format(stype, "stype");
    require_floats(to_dtype(type), "type");
    ops::check_sparse_size(nRows, nCols, nNZ);
    // A call that fails must leave the caller's memory theirs.
    std::vector<Array> parts;
    parts.reserve(3);
    const auto part = [&](const void* data, const char* name, DType own, Index count) {
      // With no entries, the offsets can only be zeros.
      if (nNZ == 0 && data == nullptr) return constant(active_device(), {own}, {count});
      return parts.emplace_back(borrowed(data, name, src, own, count));
    };
    try {
      return wrap(ops::checked_sparse(
          {format, nRows, nCols, part(values, "values", to_dtype(type), nNZ),
           part(rowIdx, "rowIdx", DType::s32, format == Format::csr ? nRows + 1 : nNZ),
           part(colIdx, "colIdx", DType::s32, format == Format::csc ? nCols + 1 : nNZ)}));
    } catch (...) {
      for (const Array& taken : parts) {
        if (src == afDevice && !taken.is_empty()) storage_of(taken)->buffer.set_locked(true);
      }
      throw;
    }
  });
}

af_err af_create_sparse_array_from_dense(af_array* out, af_array dense, af_storage stype) {
  return entry(out, [&] { return wrap(sparse_from(dense, "dense", to_format(stype, "stype"))); });
}

af_err af_sparse_convert_to(af_array* out, af_array in, af_storage destStorage) {
  return entry(out, [&] {
    const bool is_sparse = find_sparse(in) != nullptr;
    if (destStorage == AF_STORAGE_DENSE)
      return wrap(is_sparse ? ops::dense_of(unwrap_sparse(in)) : unwrap(in));
    const Format format = to_format(destStorage, "destStorage");
    return wrap(is_sparse ? ops::converted(unwrap_sparse(in), format)
                          : sparse_from(in, "in", format));
  });
}

af_err af_sparse_to_dense(af_array* out, af_array sparse) {
  return entry(out, [&] { return ops::dense_of(unwrap_sparse(sparse, "sparse")); });
}

af_err af_sparse_get_info(af_array* values, af_array* rowIdx, af_array* colIdx, af_storage* stype,
                          af_array in) {
  return entry([&] {
    const Sparse matrix = unwrap_sparse(in);
    OwnedHandle entries(wrap(matrix->values));
    OwnedHandle rows(wrap(matrix->row_indices));
    OwnedHandle columns(wrap(matrix->column_indices));
    if (values != nullptr) *values = entries.release();
    if (rowIdx != nullptr) *rowIdx = rows.release();
    if (colIdx != nullptr) *colIdx = columns.release();
    if (stype != nullptr) *stype = static_cast<af_storage>(matrix->format);
  });
}

af_err af_sparse_get_values(af_array* out, af_array in) {
  return entry(out, [&] { return unwrap_sparse(in)->values; });
}
af_err af_sparse_get_row_idx(af_array* out, af_array in) {
  return entry(out, [&] { return unwrap_sparse(in)->row_indices; });
}
af_err af_sparse_get_col_idx(af_array* out, af_array in) {
  return entry(out, [&] { return unwrap_sparse(in)->column_indices; });
}
af_err af_sparse_get_nnz(dim_t* out, af_array in) {
  return entry(out, [&] { return unwrap_sparse(in).entries(); });
}
af_err af_sparse_get_storage(af_storage* out, af_array in) {
  return entry(out, [&] { return unwrap_sparse(in)->format; });
}
