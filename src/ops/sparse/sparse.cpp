#include "ops/sparse/sparse.h"

#include "base/error.h"
#include "exec/evaluate.h"
#include "exec/tracing.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/selection.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/scan.h"
#include "ops/sort/sort.h"
#include "ops/sparse/offsets.h"

namespace kiln::ops {
namespace {

Array settled(const Array& x) {
  Array line = laid_along(x, 0, 1);
  if (line.is_empty()) return line;
  if (is_traced(line) || is_batched(line)) {
    if (line.node()->is_exposed) line = copy(line);
    evaluate(line);
    return line;
  }
  return array_over(x.device(), x.type(), line.shape(),
                    x.node()->is_exposed ? layout_of(copy(line)) : dense_layout_of(line));
}

DType place_type(Index rows, Index columns) { return index_type(rows * columns); }

// From ascending places in row-major order, with none twice.
Sparse compressed(Index rows, Index columns, const Array& places, const Array& values) {
  check_sparse_size(rows, columns, values.elements());
  const Array width = integer_like(places, columns);
  return {{Format::csr, rows, columns, values, offsets_of(cast(places / width, DType::s32), rows),
           cast(truncated_remainder(places, width), DType::s32)},
          true};
}

Sparse canonicalized(const Sparse& matrix) {
  const DType type = place_type(matrix->rows, matrix->columns);
  const Array columns = cast(columns_of(matrix), type);
  const Array places =
      cast(rows_of(matrix), type) * integer_like(columns, matrix->columns) + columns;
  if (places.is_empty()) return compressed(matrix->rows, matrix->columns, places, matrix->values);
  const Sorted sorted = sort_with_origins(places, 0, Order::ascending);
  const Runs runs =
      reduce_runs(Combine::sum, sorted.values, take(matrix->values, 0, sorted.origins), 0);
  return compressed(matrix->rows, matrix->columns, runs.keys, cast(runs.totals, matrix.type()));
}

Index element(const Array& x, Index at) {
  return static_cast<Index>(first_element(slice(x, 0, {at, 1})).value().real());
}

std::optional<Index> first_true(const Array& is_wrong) {
  if (is_wrong.is_empty()) return std::nullopt;
  const Array none =
      constant(is_wrong.device(), Scalar::of_integer(is_wrong.elements(), DType::u32), {});
  const Array places =
      select(is_wrong, iota(is_wrong.device(), DType::u32, is_wrong.shape()), none);
  const auto first =
      static_cast<Index>(first_element(reduce(Combine::min, places, every_axis)).real);
  return first < is_wrong.elements() ? std::optional(first) : std::nullopt;
}

void check_indices(const Array& indices, const char* name, bool are_offsets, Index extent,
                   Index entries) {
  const Index wanted = are_offsets ? extent + 1 : entries;
  if (indices.elements() != wanted) {
    fail(Error::size, "{} has {} elements, but needs {}: {}", name, indices.elements(), wanted,
         are_offsets ? "an offset for each line and one more" : "one for each value");
  }
  if (!are_offsets) {
    if (const auto at = first_true(
            less_equal(integer_like(cast(indices, DType::u32), extent), cast(indices, DType::u32))))
      fail(Error::argument, "{}[{}] is {}, but must be from 0 to {}", name, *at,
           element(indices, *at), extent - 1);
    return;
  }
  if (const Index first = element(indices, 0); first != 0)
    fail(Error::argument, "{}[0] is {}, but the first offset must be 0", name, first);
  const Array later = slice(indices, 0, {1, extent});
  if (const auto at = first_true(logical_or(less(later, slice(indices, 0, {0, extent})),
                                            less(integer_like(later, entries), later)))) {
    fail(Error::argument,
         "{}[{}] is {}, but must be from the offset before it, {}, to the number of values, {}",
         name, *at + 1, element(later, *at), element(indices, *at), entries);
  }
  if (const Index last = element(indices, extent); last != entries)
    fail(Error::argument, "{}[{}] is {}, but the last offset must equal the number of values, {}",
         name, extent, last, entries);
}

bool ascends_in_lines(const Array& lines, const Array& within) {
  const Index steps = lines.elements() - 1;
  if (steps < 1) return true;
  const auto before = [&](const Array& x) { return slice(x, 0, {0, steps}); };
  const auto after = [&](const Array& x) { return slice(x, 0, {1, steps}); };
  return !first_true(
      logical_and(equal(before(lines), after(lines)), less_equal(after(within), before(within))));
}

}  // namespace

struct Sparse::Shared {
  SparseParts parts;
  bool is_canonical;
  std::mutex mutex;
  std::optional<Sparse> canonical, canonical_transpose;
  std::optional<Index> longest_row;
  std::shared_ptr<void> device_memo;

  // No lock is held while it works, so two threads may both do so.
  template <class Result, class Work>
  Result once(std::optional<Result>& kept, const Work& work) {
    std::unique_lock lock(mutex);
    if (kept) return *kept;
    lock.unlock();
    Result result = work();
    // A later user would want the gradient that this one has left out.
    if (NoGradScope::is_on() && parts.values.node()->trace != 0) return result;
    lock.lock();
    return kept.emplace(std::move(result));
  }
};

const char* describe(Format format) {
  return format == Format::csr ? "CSR" : format == Format::csc ? "CSC" : "COO";
}

std::string describe(const Sparse& matrix) {
  return text("{} {}[{} {}]", matrix->format, matrix.type(), matrix->rows, matrix->columns);
}

Sparse::Sparse(SparseParts parts, bool is_canonical)
    : shared_(new Shared{std::move(parts), is_canonical}) {
  for (Array* part :
       {&shared_->parts.values, &shared_->parts.row_indices, &shared_->parts.column_indices})
    *part = settled(*part);
}

const SparseParts* Sparse::operator->() const { return &shared_->parts; }
std::shared_ptr<void>& Sparse::device_memo() const { return shared_->device_memo; }

Sparse Sparse::canonical() const {
  if (shared_->is_canonical && (*this)->format == Format::csr) return *this;
  return shared_->once(shared_->canonical, [&] { return canonicalized(*this); });
}

Sparse Sparse::canonical_transpose() const {
  return shared_->once(shared_->canonical_transpose, [&] { return flipped().canonical(); });
}

Index Sparse::longest_row() const {
  return shared_->once(shared_->longest_row, [&] {
    return element(reduce(Combine::max, lengths_of((*this)->row_indices), every_axis), 0);
  });
}

Sparse Sparse::with_values(const Array& values) const {
  SparseParts parts = shared_->parts;
  parts.values = values;
  return {parts, shared_->is_canonical};
}

Sparse Sparse::moved_to(Device& device) const {
  if (&device == &this->device()) return *this;
  SparseParts parts = shared_->parts;
  for (Array* part : {&parts.values, &parts.row_indices, &parts.column_indices})
    *part = kiln::moved_to(device, *part);
  return {parts, shared_->is_canonical};
}

Sparse Sparse::flipped() const {
  const SparseParts& parts = shared_->parts;
  const Format format = parts.format == Format::coo   ? Format::coo
                        : parts.format == Format::csr ? Format::csc
                                                      : Format::csr;
  return {
      {format, parts.columns, parts.rows, parts.values, parts.column_indices, parts.row_indices},
      shared_->is_canonical};
}

void check_sparse_size(Index rows, Index columns, Index entries) {
  if (std::min({rows, columns, entries}) < 0 || std::max({rows, columns, entries}) >= INT32_MAX) {
    fail(Error::size,
         "a sparse matrix has {} rows, {} columns and {} values, but each must be from 0 to {}",
         rows, columns, entries, INT32_MAX - 1);
  }
  check_shape({rows, columns});
}

Sparse checked_sparse(const SparseParts& parts) {
  check_sparse_size(parts.rows, parts.columns, parts.values.elements());
  const Sparse matrix(parts, false);
  check_indices(matrix->row_indices, "rowIdx", parts.format == Format::csr, parts.rows,
                matrix.entries());
  check_indices(matrix->column_indices, "colIdx", parts.format == Format::csc, parts.columns,
                matrix.entries());
  const bool is_canonical = parts.format == Format::csr
                                ? ascends_in_lines(rows_of(matrix), matrix->column_indices)
                                : parts.format == Format::csc &&
                                      ascends_in_lines(columns_of(matrix), matrix->row_indices);
  return {*matrix.operator->(), is_canonical};
}

Array rows_of(const Sparse& matrix) {
  return matrix->format == Format::csr ? lines_of(matrix->row_indices, matrix.entries())
                                       : matrix->row_indices;
}

Array columns_of(const Sparse& matrix) { return rows_of(matrix.flipped()); }

Sparse converted(const Sparse& matrix, Format format) {
  if (matrix->format == format) return matrix;
  if (format == Format::csr) return matrix.canonical();
  Sparse by_column = matrix.canonical_transpose().flipped();
  if (format == Format::csc) return by_column;
  return {{format, matrix->rows, matrix->columns, by_column->values, by_column->row_indices,
           columns_of(by_column)},
          true};
}

Sparse sparse_of(const Array& dense, Format format) {
  check_sparse_size(dense.size(0), dense.size(1), 0);
  const auto by_row = [](const Array& transposed) {
    const Array places = nonzero_positions(transposed, index_type(transposed.elements()));
    const Array values = places.is_empty() ? cast(places, transposed.type())
                                           : take(laid_along(transposed, 0, 1), 0, places);
    return compressed(transposed.size(1), transposed.size(0), places, values);
  };
  return format == Format::csr ? by_row(transpose(dense))
                               : converted(by_row(dense).flipped(), format);
}

Array dense_of(const Sparse& matrix) {
  const Sparse canonical =
      matrix->format == Format::csc ? matrix.canonical_transpose().flipped() : matrix.canonical();
  Array dense = constant(matrix.device(), {matrix.type()}, {matrix->rows, matrix->columns, 1, 1});
  const DType type = place_type(matrix->rows, matrix->columns);
  const Array rows = cast(rows_of(canonical), type);
  scatter(dense, cast(columns_of(canonical), type) * integer_like(rows, matrix->rows) + rows,
          canonical->values);
  return dense;
}

}  // namespace kiln::ops
