#include "ops/linear/derivatives.h"

#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/transposes.h"
#include "ops/linear/matmul.h"
#include "ops/maths/maths.h"

namespace kiln::ops::traced {
namespace {

Factor adjoint_of(const Factor& x) {
  if (x.form == MatrixForm::plain)
    return {x.array, is_complex(x.array.type()) ? MatrixForm::adjoint : MatrixForm::transposed};
  return {x.form == MatrixForm::transposed ? conjugate(x.array) : x.array};
}

Array product(const Factor& lhs, const Factor& rhs) {
  return ops::matmul(lhs.array, lhs.form, rhs.array, rhs.form);
}

// The matrix that is the product once it has taken this form. Nothing is transposed in memory.
Array unformed_product(MatrixForm form, const Factor& lhs, const Factor& rhs) {
  if (form == MatrixForm::plain) return product(lhs, rhs);
  const Array reversed = product(adjoint_of(rhs), adjoint_of(lhs));
  return form == MatrixForm::adjoint ? reversed : conjugate(reversed);
}

Array outer(const Array& a, const Array& b) { return product({a}, adjoint_of({b})); }
Array inner(const Array& a, const Array& b) { return product(adjoint_of({a}), {b}); }
Array negated(const Array& x) { return scalar_like(x, 0) - x; }

Array triangle_of(const Array& x, bool is_upper) {
  return triangle(x, is_upper ? Triangle::upper : Triangle::lower, false);
}

Array with_scaled_diagonal(const Array& x, double factor) {
  const Array is_diagonal = identity(x.device(), DType::b8, x.shape());
  return select(is_diagonal, x * scalar_like(x, factor), x);
}

Array strict_triangle_of(const Array& x, bool is_upper) {
  return select(identity(x.device(), DType::b8, x.shape()), scalar_like(x, 0),
                triangle_of(x, is_upper));
}

// `value` is what the solver gives. Unless the matrix is invertible, Golub and Pereyra's two
// further terms hold wherever the rank stays the same.
template <class Solver>
Array solution(const Array& a, const Array& b, bool is_invertible, const Array& value,
               Solver solver) {
  Derivation step({&a, &b});
  step.keep(a);
  step.keep(b, !is_invertible);
  step.keep_result();
  return step.finish(value, [is_invertible, solver](Pullback& back) {
    const Array& matrix = back.kept(0);
    const Array x = back.guarded(back.result(), column_axis);
    const Array of_sides = back.guarded(solver(adjoint(matrix), back.cotangent), column_axis);
    if (back.wants(1)) back.add(1, of_sides);
    if (!back.wants(0)) return;
    back.add(0, negated(outer(of_sides, x)));
    if (is_invertible) return;
    back.add(0, outer(back.guarded(back.kept(1), column_axis) - product({matrix}, {x}),
                      solver(matrix, of_sides)));
    back.add(0, outer(solver(adjoint(matrix), x), back.cotangent - inner(matrix, of_sides)));
  });
}

}  // namespace

Array matmul(const Array& lhs, MatrixForm lhs_form, const Array& rhs, MatrixForm rhs_form) {
  Derivation step({&lhs, &rhs});
  step.keep(lhs, step.traces(1));
  step.keep(rhs, step.traces(0));
  const auto rule = [lhs_form, rhs_form](Pullback& back) {
    const auto of_lhs = [&](const Array& g, const Array& other) {
      return unformed_product(lhs_form, {g}, adjoint_of({other, rhs_form}));
    };
    const auto of_rhs = [&](const Array& g, const Array& other) {
      return unformed_product(rhs_form, adjoint_of({other, lhs_form}), {g});
    };
    if (back.wants(0)) back.add(0, back.contracted(back.kept(1), of_lhs));
    if (back.wants(1)) back.add(1, back.contracted(back.kept(0), of_rhs));
  };
  return step.finish(ops::matmul(lhs, lhs_form, rhs, rhs_form), rule);
}

Array solve(const Array& a, const Array& b) {
  return solution(a, b, a.size(0) == a.size(1), ops::solve(stop_gradient(a), stop_gradient(b)),
                  ops::solve);
}

LeastSquares least_squares(const Array& a, const Array& b, double cutoff) {
  const LeastSquares fit = ops::least_squares(stop_gradient(a), stop_gradient(b), cutoff);
  const Array x = solution(a, b, false, fit.x, [cutoff](const Array& matrix, const Array& sides) {
    return ops::least_squares(matrix, sides, cutoff).x;
  });
  if (!is_traced(a)) return {x, fit.singular_values};
  Derivation step({&a});
  step.keep(a);
  return {x, step.finish(fit.singular_values, [](Pullback& back) {
            const Svd parts = svd(back.kept(0), Vectors::thin);
            const Array weighted = cast(back.cotangent, parts.left.type()) * parts.right_adjoint;
            back.add(0, product({parts.left}, {weighted}));
          })};
}

Array substitute(const Array& a, const Array& b, bool is_upper, bool has_unit_diagonal) {
  Derivation step({&a, &b});
  step.keep(a);
  step.keep_result();
  const auto rule = [is_upper, has_unit_diagonal](Pullback& back) {
    const Array of_sides = back.guarded(
        ops::substitute(adjoint(back.kept(0)), back.cotangent, !is_upper, has_unit_diagonal),
        column_axis);
    if (back.wants(1)) back.add(1, of_sides);
    if (!back.wants(0)) return;
    const Array whole = negated(outer(of_sides, back.guarded(back.result(), column_axis)));
    back.mask();
    back.add(0, (has_unit_diagonal ? strict_triangle_of : triangle_of)(whole, is_upper));
  };
  return step.finish(ops::substitute(a, b, is_upper, has_unit_diagonal), rule);
}

Lu lu(const Array& a) {
  if (a.size(0) != a.size(1))
    refuse_gradient(a, "the LU factorisation of a matrix that is not square");
  Derivation step({&a});
  Lu factors = ops::lu(a);
  step.keep(factors.pivots);
  step.keep_result();
  step.finish_in_place(factors.packed, [](Pullback& back) {
    const Array& packed = back.result();
    const Array& g = back.cotangent;
    const Array lower = triangle(packed, Triangle::lower, true);
    const Array middle = strict_triangle_of(inner(lower, strict_triangle_of(g, false)), false) +
                         triangle_of(outer(triangle_of(g, true), triangle_of(packed, true)), true);
    const Array left = ops::substitute(adjoint(packed), middle, true, true);
    const Array swapped =
        back.guarded(adjoint(ops::substitute(packed, adjoint(left), true, false)), matrix_axes);
    back.add(0,
             unsorted(swapped, 0, broadcast(permutation_of(back.kept(0), g.size(0)), g.shape())));
  });
  return factors;
}

// As the factorisation reads one triangle, that triangle gets the whole of the gradient.
Cholesky cholesky(const Array& a, bool is_upper) {
  Derivation step({&a});
  Cholesky factor = ops::cholesky(a, is_upper);
  if (factor.failed_minor != 0)
    refuse_gradient(a, "the Cholesky factorisation of a matrix that is not positive definite");
  step.keep_result();
  step.finish_in_place(factor.packed, [is_upper](Pullback& back) {
    const auto as_lower = [&](const Array& x) { return is_upper ? adjoint(x) : x; };
    const Array lower = triangle_of(as_lower(back.result()), false);
    const Array g = as_lower(back.cotangent);
    const auto divided = [&](const Array& x) {
      return adjoint(ops::substitute(adjoint(lower), x, true, false));
    };
    const Array middle =
        with_scaled_diagonal(triangle_of(inner(lower, triangle_of(g, false)), false), 0.5);
    const Array half = divided(divided(middle));
    back.mask();
    back.add(0, as_lower(with_scaled_diagonal(triangle_of(half + adjoint(half), false), 0.5) +
                         strict_triangle_of(g, true)));
  });
  return factor;
}

}  // namespace kiln::ops::traced
