#include "ops/sparse/arithmetic.h"

#include "compiler/simplify/split_reductions.h"
#include "exec/evaluate.h"
#include "exec/launch.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/maths.h"
#include "ops/maths/number.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/scan.h"
#include "ops/sparse/derivatives.h"
#include "ops/sparse/host_product.h"
#include "ops/sparse/offsets.h"

namespace kiln::ops {
namespace {

// How many products are in memory at once.
constexpr Index products_at_once = 1 << 24;

// The products of these entries with a dense matrix whose columns lie along axis 2.
Array products_at(const Sparse& csr, const Array& entries, const Array& dense) {
  return gather(csr->values, 0, entries) *
         gather(dense, 0, gather(csr->column_indices, 0, entries));
}

// Every row is treated as if it were the longest.
Array multiply_even_rows(const Sparse& csr, const Array& dense) {
  const Array starts = laid_along(slice(csr->row_indices, 0, {0, csr->rows}), 1, 2);
  const Array steps = iota(csr.device(), DType::s32, {csr.longest_row()});
  const Array is_inside = less(steps, laid_along(lengths_of(csr->row_indices), 1, 2));
  return sum(select(is_inside, products_at(csr, starts + steps, dense), scalar_like(dense, 0)),
             axis_bit(0));
}

// A scan shares out the entries evenly, however they fall into rows.
Array multiply_uneven_rows(const Sparse& csr, const Array& dense) {
  const Array starts = laid_along(run_starts(rows_of(csr), 0), 0, dense.rank());
  const Array lasts =
      slice(csr->row_indices, 0, {1, csr->rows}) - integer_like(csr->row_indices, 1);
  const Array entries = iota(csr.device(), DType::s32, {csr.entries()});
  const Index vectors = dense.size(2);
  const Index at_once = std::max<Index>(products_at_once / csr.entries(), 1);
  Array result = allocate(csr.device(), csr.type(), {csr->rows, 1, vectors});
  for (Index first = 0; first < vectors; first += at_once) {
    const Slice part = {first, std::min(at_once, vectors - first)};
    const Array totals =
        cumulative(Combine::sum, products_at(csr, entries, slice(dense, 2, part)), 0, starts);
    overwrite(result, std::array{Slice{0, csr->rows}, Slice{0, 1}, part},
              select(cast(lengths_of(csr->row_indices), DType::b8), gather(totals, 0, lasts),
                     scalar_like(dense, 0)));
  }
  return result;
}

// A vendor's routine shares each row among a GPU's threads. That loses where the planner would
// give a row to one thread, unless most of its steps would be padding.
bool suits_thread_per_row(const Sparse& csr) {
  const TargetKind kind = csr.device().target().kind;
  if (kind != TargetKind::gpu || csr.longest_row() * csr->rows > 2 * csr.entries()) return false;
  return !space_of({csr.longest_row(), csr->rows}, axis_bit(0), 0, {.kind = Kind::reduce},
                   csr.type(), kind)
              .by_subgroups;
}

Array multiply_canonical(const Sparse& csr, const Array& dense) {
  const Shape shape = with_extent(dense.shape(), 0, csr->rows);
  if (csr.entries() == 0 || dense.is_empty()) return constant(csr.device(), {csr.type()}, shape);
  if (is_batched(dense) && !is_batched(csr->values))
    return with_batch_along(3, dense,
                            [&](const Array& all) { return multiply_canonical(csr, all); });
  const Index vectors = dense.elements() / dense.size(0);
  if (!suits_thread_per_row(csr) && is_floating(csr.type()) && !is_batched(csr->values)) {
    const Layout in = dense_layout_of(dense);
    Array result = allocate(csr.device(), csr.type(), shape);
    const auto address = [](const Array& x) { return layout_of(x).address(x.type()); };
    const SparseProduct product = {csr.type(),
                                   csr->rows,
                                   csr->columns,
                                   csr.entries(),
                                   vectors,
                                   address(csr->row_indices),
                                   address(csr->column_indices),
                                   address(csr->values),
                                   in.address(csr.type()),
                                   address(result),
                                   csr.device_memo()};
    if (csr.device().perform(product)) return result;
  }
  const bool is_even = csr.longest_row() * csr->rows <= 4 * (csr.entries() + csr->rows);
  Array result = reshape((is_even ? multiply_even_rows : multiply_uneven_rows)(
                             csr, reshape(dense, {dense.size(0), 1, vectors})),
                         shape);
  evaluate(result);
  return result;
}

Sparse sum_of(const std::vector<Sparse>& terms) {
  std::array<std::vector<Array>, 3> parts;
  Index entries = 0;
  for (const Sparse& term : terms) {
    if (term.entries() == 0) continue;
    parts[0].push_back(term->values);
    parts[1].push_back(rows_of(term));
    parts[2].push_back(columns_of(term));
    entries += term.entries();
  }
  const Sparse& first = terms.front();
  if (entries == first.entries()) return first.canonical();
  check_sparse_size(first->rows, first->columns, entries);
  return Sparse({Format::coo, first->rows, first->columns, join(parts[0], 0), join(parts[1], 0),
                 join(parts[2], 0)},
                false)
      .canonical();
}

// One thread merges each row of two canonical matrices. Without `values` it only counts, into the
// offset after the row's.
void write_row_merge(ir::Builder& builder, Elements a_offsets, Elements a_columns,
                     Elements a_values, Elements b_offsets, Elements b_columns, Elements b_values,
                     Elements offsets, Elements columns, Elements values, ir::Value rows) {
  const ir::Value row = global_thread(builder, rows.type());
  const auto offset = [&](Elements of, ir::Value at) {
    return cast(of.load(at).real, rows.type());
  };
  builder.when(row < rows, [&] {
    const ir::Variable i = builder.variable(offset(a_offsets, row));
    const ir::Variable j = builder.variable(offset(b_offsets, row));
    const ir::Variable out =
        builder.variable(values.exists() ? offset(offsets, row) : like(row, 0));
    const ir::Value a_end = offset(a_offsets, row + 1);
    const ir::Value b_end = offset(b_offsets, row + 1);
    const auto column = [](Elements of, ir::Value at, ir::Value end) {
      return select(at < end, of.load(at, at < end).real, INT32_MAX);
    };
    builder.repeat_while([&] { return (i.get() < a_end) | (j.get() < b_end); },
                         [&] {
                           const ir::Value of_a = column(a_columns, i.get(), a_end);
                           const ir::Value of_b = column(b_columns, j.get(), b_end);
                           if (values.exists()) {
                             columns.store(out.get(), min(of_a, of_b));
                             values.store(out.get(), a_values.load(i.get(), of_a <= of_b) +
                                                         b_values.load(j.get(), of_b <= of_a));
                           }
                           i.set(select(of_a <= of_b, i.get() + 1, i.get()));
                           j.set(select(of_b <= of_a, j.get() + 1, j.get()));
                           out.set(out.get() + 1);
                         });
    if (!values.exists()) offsets.store(row + 1, cast(out.get(), DType::s32));
  });
}

Sparse merged_rows(const Sparse& a, const Sparse& b) {
  Device& device = a.device();
  return with_threads(device, [&](int threads) -> Sparse {
    const auto merge = [&](const Array& offsets, Index entries) {
      const Array columns = allocate(device, DType::s32, {entries});
      const Array values = allocate(device, a.type(), {entries});
      launch<write_row_merge>("merge_rows", device, {ceil_div(a->rows, threads), threads},
                              a->row_indices, a->column_indices, a->values, b->row_indices,
                              b->column_indices, b->values, Out{offsets}, Out{columns}, Out{values},
                              a->rows);
      return SparseParts{Format::csr, a->rows, a->columns, values, offsets, columns};
    };
    const Array counts = copy(constant(device, {DType::s32}, {a->rows + 1}));
    merge(counts, 0);
    const Array offsets = copy(cumulative(Combine::sum, counts, 0));
    const auto entries = static_cast<Index>(first_element(slice(offsets, 0, {a->rows, 1})).real);
    return {merge(offsets, entries), true};
  });
}

// Each entry of the left, in COO, times the row of the right that its column names.
Sparse expanded(const SparseParts& left, const Sparse& right, Index products) {
  const Array counts = take(lengths_of(right->row_indices), 0, left.column_indices);
  const Array offsets = pad(cumulative(Combine::sum, counts, 0), {1}, {0}, Border::zero);
  const Array owners = lines_of(offsets, products);
  const auto of_owner = [&](const Array& x) { return take(x, 0, owners); };
  const Array partners = iota(right.device(), DType::s32, {products}) - of_owner(offsets) +
                         take(right->row_indices, 0, of_owner(left.column_indices));
  return Sparse({Format::coo, left.rows, right->columns,
                 of_owner(left.values) * take(right->values, 0, partners),
                 of_owner(left.row_indices), take(right->column_indices, 0, partners)},
                false)
      .canonical();
}

// Otherwise a transform follows their values, which must stay on the graph.
bool are_plain(const Sparse& a, const Sparse& b) {
  return !is_traced(a->values, b->values) && !is_batched(a->values, b->values);
}

}  // namespace

Array multiply(const Sparse& matrix, MatrixForm form, const Array& dense) {
  if (is_traced(matrix->values, dense)) return traced::multiply(matrix, form, dense);
  if (form == MatrixForm::plain) return multiply_canonical(matrix.canonical(), dense);
  if (form == MatrixForm::transposed)
    return multiply_canonical(matrix.canonical_transpose(), dense);
  return conjugate(multiply_canonical(matrix.canonical_transpose(), conjugate(dense)));
}

// On a GPU, all the products are written down, sorted and added up, a bounded number at a time.
Sparse multiply(const Sparse& lhs, const Sparse& rhs) {
  const Sparse left = lhs.canonical();
  const Sparse right = rhs.canonical();
  const Array nothing = allocate(lhs.device(), DType::s32, {0});
  std::vector<Sparse> terms = {
      {{Format::coo, lhs->rows, rhs->columns, cast(nothing, lhs.type()), nothing, nothing}, true}};
  if (left.entries() == 0 || right.entries() == 0) return sum_of(terms);
  const bool has_room_for_row = right->columns <= std::max(products_at_once, right.entries());
  if (lhs.device().target().kind == TargetKind::cpu && size_of(lhs.type()) >= 4 &&
      has_room_for_row && are_plain(left, right))
    return multiply_on_host(left, right);
  std::vector<int32_t> counts(left.entries());
  download(take(lengths_of(right->row_indices), 0, left->column_indices), counts.data());
  const Array rows = rows_of(left);
  evaluate(rows);
  for (Index end = 0; end < left.entries();) {
    const Index first = end;
    Index products = counts[end++];
    while (end < left.entries() && products + counts[end] <= products_at_once)
      products += counts[end++];
    if (products == 0) continue;
    const auto part = [&](const Array& x) { return slice(x, 0, {first, end - first}); };
    const Sparse term = expanded({Format::coo, lhs->rows, lhs->columns, part(left->values),
                                  part(rows), part(left->column_indices)},
                                 right, products);
    if (terms.front().entries() == 0) terms.clear();
    terms.push_back(term);
  }
  return sum_of(terms);
}

Sparse add(const Sparse& a, const Sparse& b) {
  constexpr Index longest_merged = 1024;
  check_sparse_size(a->rows, a->columns, a.entries() + b.entries());
  const bool merges =
      std::min(a.entries(), b.entries()) > 0 && are_plain(a, b) &&
      std::max(a.canonical().longest_row(), b.canonical().longest_row()) <= longest_merged;
  return merges ? merged_rows(a.canonical(), b.canonical()) : sum_of({a, b});
}

Array at_entries(const Sparse& pattern, const Array& dense) {
  if (pattern.entries() == 0) return cast(pattern->values, dense.type());
  const DType type = index_type(dense.elements());
  const Array rows = cast(rows_of(pattern), type);
  return take(laid_along(dense, 0, 1), 0,
              cast(columns_of(pattern), type) * integer_like(rows, pattern->rows) + rows);
}

Array diagonal_of(const Sparse& square) {
  const Sparse csr = square.canonical();
  Array diagonal = constant(csr.device(), {csr.type()}, {csr->rows, 1, 1, 1});
  const Array rows = rows_of(csr);
  scatter(diagonal, select(equal(rows, csr->column_indices), rows, integer_like(rows, -1)),
          csr->values);
  return diagonal;
}

}  // namespace kiln::ops
