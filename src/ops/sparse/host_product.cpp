#include "ops/sparse/host_product.h"

#include <complex>

#include "base/interrupt.h"
#include "exec/evaluate.h"

namespace kiln::ops {
namespace {

// It lasts while the array does, which is dense and evaluated.
template <class Element>
Element* host_elements(const Array& x) {
  return layout_of(x).address(x.type()).pointer<Element>();
}

// The pairs of entries whose products make up each row of the result.
class RowPairs {
 public:
  RowPairs(const Sparse& left, const Sparse& right)
      : left_offsets_(host_elements<int32_t>(left->row_indices)),
        left_columns_(host_elements<int32_t>(left->column_indices)),
        right_offsets_(host_elements<int32_t>(right->row_indices)),
        right_columns_(host_elements<int32_t>(right->column_indices)),
        last_rows_(right->columns, -1) {}

  // It visits the two entries, the column, and whether the row has not met that before.
  template <class Visit>
  void for_each(int32_t row, const Visit& visit) {
    if (row % 256 == 0) check_for_interrupt();
    for (int32_t i = left_offsets_[row], stop = left_offsets_[row + 1]; i < stop; ++i) {
      const int32_t* span = right_offsets_ + left_columns_[i];
      for (int32_t j = span[0], end = span[1]; j < end; ++j) {
        const int32_t column = right_columns_[j];
        visit(i, j, column, std::exchange(last_rows_[column], row) != row);
      }
    }
  }

 private:
  const int32_t *left_offsets_, *left_columns_, *right_offsets_, *right_columns_;
  std::vector<int32_t> last_rows_;
};

Array product_offsets(const Sparse& left, const Sparse& right) {
  Array result = allocate(left.device(), DType::s32, {left->rows + 1});
  auto* offsets = host_elements<int32_t>(result);
  RowPairs pairs(left, right);
  Index entries = offsets[0] = 0;
  for (int32_t row = 0; row < left->rows; ++row) {
    pairs.for_each(row, [&](int32_t, int32_t, int32_t, bool is_new) { entries += is_new; });
    offsets[row + 1] = static_cast<int32_t>(entries);
  }
  check_sparse_size(left->rows, right->columns, entries);
  return result;
}

template <class Element>
Sparse product_by_rows(const Sparse& left, const Sparse& right) {
  const Array row_offsets = product_offsets(left, right);
  const auto* offsets = host_elements<int32_t>(row_offsets);
  const Shape shape = {offsets[left->rows]};
  const SparseParts result = {Format::csr,    left->rows,
                              right->columns, allocate(left.device(), left.type(), shape),
                              row_offsets,    allocate(left.device(), DType::s32, shape)};
  if (shape[0] == 0) return {result, true};
  const auto* a = host_elements<Element>(left->values);
  const auto* b = host_elements<Element>(right->values);
  auto* values = host_elements<Element>(result.values);
  auto* columns = host_elements<int32_t>(result.column_indices);
  std::vector<Element> totals(right->columns);
  RowPairs pairs(left, right);
  for (int32_t row = 0; row < left->rows; ++row) {
    int32_t* end = columns + offsets[row];
    pairs.for_each(row, [&](int32_t i, int32_t j, int32_t column, bool is_new) {
      if (is_new) *end++ = column;
      totals[column] += a[i] * b[j];
    });
    std::sort(columns + offsets[row], end);
    for (int32_t at = offsets[row]; at < offsets[row + 1]; ++at)
      values[at] = std::exchange(totals[columns[at]], {});
  }
  return {result, true};
}

}  // namespace

// Signed integers are taken as unsigned ones, which wrap.
Sparse multiply_on_host(const Sparse& left, const Sparse& right) {
  switch (left.type()) {
    case DType::f32: return product_by_rows<float>(left, right);
    case DType::f64: return product_by_rows<double>(left, right);
    case DType::c32: return product_by_rows<std::complex<float>>(left, right);
    case DType::c64: return product_by_rows<std::complex<double>>(left, right);
    case DType::s32:
    case DType::u32: return product_by_rows<uint32_t>(left, right);
    default: return product_by_rows<uint64_t>(left, right);
  }
}

}  // namespace kiln::ops
