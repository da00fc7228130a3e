// Sparse matrices, and the ways between their formats.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// The values are those of af_storage.
enum class Format { csr = 1, csc = 2, coo = 3 };
const char* describe(Format format);

// All its arrays have rank 1, and the indices are s32. Those of a compressed axis are offsets.
struct SparseParts {
  Format format;
  Index rows, columns;
  Array values, row_indices, column_indices;
};

// It never changes, so copies share what has been worked out about it.
class Sparse {
 public:
  // It trusts the indices. `is_canonical` says that they ascend within each line, with none twice.
  Sparse(SparseParts parts, bool is_canonical);

  const SparseParts* operator->() const;
  Device& device() const { return (*this)->values.device(); }
  DType type() const { return (*this)->values.type(); }
  Index entries() const { return (*this)->values.elements(); }

  // As a canonical CSR matrix, in which entries for one place have been added up. These two are
  // kept.
  Sparse canonical() const;
  Sparse canonical_transpose() const;
  // Of a CSR matrix.
  Index longest_row() const;
  std::shared_ptr<void>& device_memo() const;

  // The same pattern.
  Sparse with_values(const Array& values) const;
  Sparse moved_to(Device& device) const;
  // It shares the arrays, so CSR becomes CSC.
  Sparse flipped() const;

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

std::string describe(const Sparse& matrix);

// Fails, naming the first index that is wrong.
Sparse checked_sparse(const SparseParts& parts);
// Fails if s32 indices cannot serve.
void check_sparse_size(Index rows, Index columns, Index entries);

// One row and one column for each entry.
Array rows_of(const Sparse& matrix);
Array columns_of(const Sparse& matrix);

// COO comes by column and then by row. A matrix that has the format already stays as it is.
Sparse converted(const Sparse& matrix, Format format);
Sparse sparse_of(const Array& dense, Format format);
// It has four axes.
Array dense_of(const Sparse& matrix);

}  // namespace kiln::ops
