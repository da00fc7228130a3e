#include "ops/linear/determinants.h"

#include <cfloat>
#include <cmath>

#include "backends/registry.h"
#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/derivation.h"
#include "ops/linear/matmul.h"
#include "ops/linear/solve.h"
#include "ops/maths/maths.h"
#include "ops/maths/variants.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/scan.h"

namespace kiln::ops {
namespace {

using ir::Op;

Array times(const Array& a, const Array& b) {
  return matmul(a, MatrixForm::plain, b, MatrixForm::plain);
}
Array on_diagonal(const Array& a) {
  return identity(a.device(), DType::b8, {a.size(0), a.size(0), 1, 1});
}
Array diagonal_of(const Array& a) { return diagonal(a, 0, a.size(0)); }
bool holds_everywhere(const Array& test) {
  return first_element(all(all_examples(test), every_axis)).real != 0;
}

Array is_normal(const Array& x) {
  const Array size = magnitude(x);
  return logical_and(is_finite(size),
                     less_equal(scalar_like(size, is_double(x.type()) ? DBL_MIN : FLT_MIN), size));
}

// U's diagonal, negated where rows were swapped.
Array terms_of(const Lu& factors) {
  const Array leads = diagonal_of(factors.packed);
  const Array rows = coordinate(leads.device(), DType::s32, leads.shape(), 0);
  const Array is_swapped =
      not_equal(reshape(factors.pivots, leads.shape()), rows + integer_like(rows, 1));
  return select(is_swapped, negate(leads), leads);
}

Array without_negative_zero(const Array& x) { return x + scalar_like(x, 0); }

// Where a part of a product has left the range, the whole may still lie inside it.
Array product_of(const Array& terms) {
  const Array plain = product(terms, column_axis);
  const Array logarithms = apply(Op::log, magnitude(terms));
  const Array least_part = sum(minimum(logarithms, scalar_like(logarithms, 0)), column_axis);
  const Array size = apply(Op::exp, sum(logarithms, column_axis));
  const Array value = select(logical_and(is_finite(plain), is_normal(apply(Op::exp, least_part))),
                             plain, product(signum(terms), column_axis) * cast(size, plain.type()));
  return without_negative_zero(value);
}

Array determinants_of(const Lu& factors) { return product_of(terms_of(factors)); }

// For each of a column's sizes, the product of the others. Nothing is divided.
Array products_of_others(const Array& sizes) {
  const auto before = [](Combine combine, const Array& x) {
    return cumulative_before(combine, x, 0);
  };
  const auto after = [&](Combine combine, const Array& x) {
    return flip(before(combine, flip(x, 0)), 0);
  };
  const Array plain = before(Combine::product, sizes) * after(Combine::product, sizes);
  const Array logarithms = apply(Op::log, sizes);
  return select(is_normal(plain), plain,
                apply(Op::exp, before(Combine::sum, logarithms) + after(Combine::sum, logarithms)));
}

// With a = U S V*, cofactors are those of S, between those of U and of V*.
Array from_singular_basis(const Svd& parts, const Array& middle) {
  const Array phase = determinants(parts.left) * determinants(parts.right_adjoint);
  return signum(phase) *
         times(times(conjugate(parts.left), middle), conjugate(parts.right_adjoint));
}

// `by_svd(parts)` stands in for `plain` in the finite matrices that are not regular.
template <class Work>
Array unless_singular(const Array& a, const Array& is_regular, const Array& plain,
                      const Work& by_svd) {
  const Array is_done = logical_or(is_regular, is_zero(all(is_finite(a), matrix_axes)));
  if (holds_everywhere(is_done)) return plain;
  const Svd parts = svd(select(is_done, cast(on_diagonal(a), a.type()), a), Vectors::thin);
  return select(is_done, plain, from_singular_basis(parts, by_svd(parts)));
}

// Written out, they are exact for small whole numbers, and fuse.
Array small_cofactors(const Array& a) {
  const auto ahead = [&](Index rows, Index columns) { return shift(a, {-rows, -columns, 0, 0}); };
  if (a.size(0) == 1) return broadcast(scalar_like(a, 1), a.shape());
  if (a.size(0) == 2) return select(on_diagonal(a), ahead(1, 1), negate(ahead(1, 1)));
  return ahead(1, 1) * ahead(2, 2) - ahead(1, 2) * ahead(2, 1);
}

// How the cofactors change along `step`. With the inverse, two terms cancel as a pivot shrinks.
Array change_of_cofactors(const Array& a, const Array& step) {
  const Array pivots = magnitude(diagonal_of(lu(stop_gradient(a)).packed));
  const Array cutoff =
      scalar_like(pivots, std::sqrt(is_double(a.type()) ? DBL_EPSILON : FLT_EPSILON));
  const Array inverted = inverse(a);
  const Array moved = times(inverted, step);
  const Array plain = determinants(a) * transpose(sum(diagonal_of(moved), column_axis) * inverted -
                                                  times(moved, inverted));
  const Array is_regular =
      all(less(extreme(Extreme::greatest, pivots, column_axis) * cutoff, pivots), column_axis);
  return unless_singular(a, is_regular, plain, [&](const Svd& parts) {
    const Array is_own = on_diagonal(a);
    const Array others = products_of_others(select(is_own, scalar_like(pivots, 1), parts.values));
    const Array pairs = cast(select(is_own, scalar_like(others, 0), others), a.type());
    const Array turned = times(times(adjoint(parts.left), step), adjoint(parts.right_adjoint));
    return select(is_own, sum(pairs * diagonal_of(turned), column_axis),
                  negate(pairs * transpose(turned)));
  });
}

// The determinant times the inverse is accurate however small a pivot is, so long as both come from
// one factorisation (Stewart, "On the adjugate matrix").
Array cofactors(const Array& a, const Lu& factors) {
  if (a.size(0) <= 3) return small_cofactors(a);
  if (is_traced(a)) {
    Derivation step({&a});
    step.keep(a);
    return step.finish(cofactors(a, factors), [](Pullback& back) {
      const Array change = change_of_cofactors(back.kept(0), conjugate(back.cotangent));
      back.add(0, back.guarded(conjugate(change), matrix_axes));
    });
  }
  const Array value = determinants_of(factors);
  const Array plain =
      value * transpose(solve_factorized(factors, identity(a.device(), a.type(), a.shape())));
  const Array is_regular = logical_and(is_normal(value), all(is_finite(plain), matrix_axes));
  return unless_singular(a, is_regular, plain, [&](const Svd& parts) {
    const Array others = cast(products_of_others(parts.values), a.type());
    return select(on_diagonal(a), others, scalar_like(others, 0));
  });
}

}  // namespace

Array determinants(const Array& a) {
  if (!is_traced(a)) return determinants_of(lu(a));
  Derivation step({&a});
  const Lu factors = lu(a);
  step.keep(a);
  step.keep(factors.packed);
  step.keep(factors.pivots);
  return step.finish(determinants_of(factors), [](Pullback& back) {
    const Array slopes = cofactors(back.kept(0), {back.kept(1), back.kept(2)});
    back.add(0, back.cotangent * back.guarded(conjugate(slopes)));
  });
}

LogDeterminants log_determinants(const Array& a) {
  const Array terms = terms_of(lu(a));
  return {without_negative_zero(product(signum(terms), column_axis)),
          sum(apply(Op::log, magnitude(terms)), column_axis)};
}

std::complex<double> determinant(const Array& a) {
  const Array terms = moved_to(host_device(), terms_of(lu(moved_to(solver_for(a), a))));
  return first_element(product_of(cast(terms, is_complex(a.type()) ? DType::c64 : DType::f64)))
      .value();
}

}  // namespace kiln::ops
