// Solvers and factorisations of stacks of matrices, which kiln/linalg has checked. They are not
// empty, have one floating type, and have one batch or all the same.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include "arguments.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/derivation.h"
#include "ops/linear/banded.h"
#include "ops/linear/contraction.h"
#include "ops/linear/determinants.h"
#include "ops/linear/solve.h"
#include "ops/maths/maths.h"
#include "ops/maths/variants.h"
#include "ops/reduce/reduce.h"

namespace kiln::python {
namespace {

using namespace ops;

Index count_of(const Array& stack) { return element_count(batches_of(stack.shape())); }

// As the engine takes them: in four axes, with each column in one piece. A vector is one column.
Array by_columns(const Array& stack) {
  if (stack.rank() == 1) return reshape(stack, {stack.size(0), 1, 1, 1});
  return transpose(reshape(stack, {stack.size(0), stack.size(1), count_of(stack), 1}));
}

// With these extents in place of each of the model's matrices.
Array stacked_like(const Array& x, const Shape& extents, const Array& model) {
  const Shape batches = batches_of(model.shape());
  Shape shape = Shape::filled(extents.size() + batches.size(), 0);
  std::ranges::copy(batches, std::ranges::copy(extents, shape.begin()).out);
  return reshape(x, shape);
}

Array by_rows(const Array& columns, const Array& model) {
  if (columns.is_empty()) return columns;
  if (model.rank() == 1) return reshape(columns, {columns.size(0)});
  return stacked_like(transpose(columns), {columns.size(1), columns.size(0)}, model);
}
Array vectors_of(const Array& x, const Array& model) { return stacked_like(x, {x.size(0)}, model); }
Array numbers_of(const Array& x, const Array& model) { return stacked_like(x, {}, model); }

void bind_solvers(nb::module_& module) {
  define_slow(
      module, "solve", +[](const Array& a, const Array& b) {
        return by_rows(solve(by_columns(a), by_columns(b)), b);
      });
  define_slow(
      module, "solve_triangle", +[](const Array& a, const Array& b, bool is_upper, bool is_unit) {
        evaluate(a);  // A loop would otherwise compute a lazy factor at each turn.
        return by_rows(solve_triangle(by_columns(a), by_columns(b), is_upper, is_unit), b);
      });
  define_slow(
      module, "solve_banded", +[](const Array& a, const Array& b, Index lower, Index upper) {
        const auto in_three_axes = [](const Array& x) {
          return reshape(x, {x.size(0), x.size(1), count_of(x)});
        };
        const Array sides = b.rank() == 1 ? in_three_axes(b) : transpose(in_three_axes(b));
        return by_rows(solve_banded(in_three_axes(a), {lower, upper}, sides), b);
      });
  define_slow(
      module, "least_squares", +[](const Array& a, const Array& b, double cutoff) {
        const LeastSquares fit = least_squares(by_columns(a), by_columns(b), cutoff);
        return std::pair(by_rows(fit.x, b), vectors_of(fit.singular_values, a));
      });
}

}  // namespace

void bind_factorisations(nb::module_& module) {
  bind_solvers(module);
  define_slow(
      module, "is_all_finite", +[](const Array& x) {
        return first_element(all(all_examples(is_finite(x)), every_axis)).real != 0;
      });
  define_slow(
      module, "determinants",
      +[](const Array& a) { return numbers_of(determinants(by_columns(a)), a); });
  define_slow(
      module, "log_determinants", +[](const Array& a) {
        const LogDeterminants parts = log_determinants(by_columns(a));
        return std::pair(numbers_of(parts.signs, a), numbers_of(parts.logarithms, a));
      });
  // Python's pivots count from 0.
  define_slow(
      module, "lu", +[](const Array& a) {
        const Lu factors = lu(by_columns(a));
        return std::pair(by_rows(factors.packed, a),
                         vectors_of(factors.pivots - integer_like(factors.pivots, 1), a));
      });
  define_slow(
      module, "row_order", +[](const Array& pivots, Index rows) {
        return permutation_of(pivots + integer_like(pivots, 1), rows);
      });
  define_slow(
      module, "cholesky", +[](const Array& a, bool is_upper) {
        const Cholesky factor = cholesky(by_columns(a), is_upper);
        const Triangle part = is_upper ? Triangle::upper : Triangle::lower;
        return std::pair(by_rows(triangle(factor.packed, part, false), a), factor.failed_minor);
      });
  // Q gets this many columns, which may be none.
  define_slow(
      module, "qr", +[](const Array& a, Index columns) {
        const QrFactors factors = qr_factors(by_columns(a), columns);
        return std::pair(by_rows(factors.q, a), by_rows(factors.r, a));
      });
  define_slow(
      module, "reflectors", +[](const Array& a) {
        const Qr factors = qr(by_columns(a));
        return std::pair(by_rows(factors.packed, a), vectors_of(factors.scales, a));
      });
  define_slow(
      module, "svd", +[](const Array& a, bool wants_vectors, bool is_full) {
        const Svd parts = svd(by_columns(a), !wants_vectors ? Vectors::none
                                             : is_full      ? Vectors::full
                                                            : Vectors::thin);
        return std::tuple(by_rows(parts.left, a), vectors_of(parts.values, a),
                          by_rows(parts.right_adjoint, a));
      });
  define_slow(
      module, "eigenpairs", +[](const Array& a, bool is_symmetric, bool wants_vectors) {
        const Eigenpairs pairs =
            (is_symmetric ? symmetric_eigenpairs : eigenpairs)(by_columns(a), wants_vectors);
        return std::pair(vectors_of(pairs.values, a), by_rows(pairs.vectors, a));
      });
}

}  // namespace kiln::python
