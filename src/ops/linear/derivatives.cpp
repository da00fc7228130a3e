#include "ops/linear/derivatives.h"

#include "base/error.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/transposes.h"
#include "ops/linear/matmul.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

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

// Its axes past the fourth join `axis` of the array, as its slower part.
Factor with_deeper(const Factor& x, int axis) {
  const Array& own = x.array;
  const Shape example(own.shape().begin(), own.shape().begin() + 4);
  const Index count = own.elements() / element_count(example);
  const Array stack = reshape(own, appended(example, count));
  return {reshape(permute(stack, axis == 0 ? Indices{0, 4, 1, 2, 3} : Indices{0, 1, 4, 2, 3}),
                  with_extent(example, axis, example[axis] * count)),
          x.form};
}

// The sum of the products of the examples that lie past the fourth axis, as one product.
Array total_product(const Factor& lhs, const Factor& rhs) {
  if (lhs.array.rank() <= 4) return product(lhs, rhs);
  return product(with_deeper(lhs, lhs.form == MatrixForm::plain ? 1 : 0),
                 with_deeper(rhs, rhs.form == MatrixForm::plain ? 0 : 1));
}

// The matrix that is the product once it has taken this form. Nothing is transposed in memory.
Array unformed_product(MatrixForm form, const Factor& lhs, const Factor& rhs) {
  if (form == MatrixForm::plain) return total_product(lhs, rhs);
  const Array reversed = total_product(adjoint_of(rhs), adjoint_of(lhs));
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

Array on_diagonal(const Array& x) {
  return identity(x.device(), DType::b8, {x.size(0), x.size(1), 1, 1});
}
Array columns_of(const Array& x, Index first, Index count) { return slice(x, 1, {first, count}); }
Array skew(const Array& x) { return x - adjoint(x); }

// The Hermitian matrix that has this lower triangle.
Array mirrored(const Array& x) {
  const Array half = with_scaled_diagonal(triangle_of(x, false), 0.5);
  return half + adjoint(half);
}

// 0 / 0 is 0, so that vectors which are not used may share a value, or have none.
Array quotient(const Array& x, const Array& real_divisor) {
  const Array is_unused = logical_and(is_zero(x), is_zero(real_divisor));
  return x / cast(select(is_unused, scalar_like(real_divisor, 1), real_divisor), x.type());
}

// Each element off the diagonal, over the value of its column less that of its row.
Array over_gaps(const Array& x, const Array& values) {
  return quotient(select(on_diagonal(x), scalar_like(x, 0), x), transpose(values) - values);
}

// A matrix's gradient, whose own derivative is NaN if two of its values are equal. That needs a
// limit which the rules cannot take, and they would give 0.
Array undefined_at_ties(const Array& gradient, const Array& values) {
  if (!is_traced(values)) return gradient;
  Derivation step({&gradient, &values});
  step.keep(values);
  return step.finish(gradient, [](Pullback& back) {
    if (back.wants(0)) back.add(0, back.cotangent);
    if (!back.wants(1)) return;
    const Array& own = back.kept(0);
    const Array are_equal = equal(own, transpose(own));
    const Array has_tie = any(logical_and(are_equal, is_zero(on_diagonal(are_equal))), axis_bit(1));
    back.add(1, select(has_tie, scalar_like(own, NAN), scalar_like(own, 0)));
  });
}

Array diagonal_matrix(const Array& values, DType type) {
  const Array own = cast(values, type);
  return select(identity(own.device(), DType::b8, {own.size(0), own.size(0), 1, 1}), own,
                scalar_like(own, 0));
}

void accumulate(std::optional<Array>& total, const Array& part) {
  total = total ? *total + part : part;
}

// Townsend's, with the term for the phases of complex vectors shared between the two sides.
void pull_svd(Pullback& back) {
  const Array& values = back.result(1);
  const Array& right_adjoint = back.result(2);
  const Index count = values.size(0);
  const Index spare = back.result(0).size(1) - count;
  const Array left = columns_of(back.result(0), 0, count);
  const DType type = left.type();
  const auto phases = [&](const Array& turn) {
    const Array own = select(on_diagonal(turn), turn, scalar_like(turn, 0));
    return quotient(own, values * scalar_like(values, 4));
  };
  // Relative to the greatest, so that no square leaves the range.
  const Array unit = stop_gradient(slice(values, 0, {0, 1}));
  const Array ratios = quotient(values, unit);
  const auto rotation = [&](const Array& turn, const Array& weights) {
    return quotient(over_gaps(turn, ratios * ratios) * cast(weights, type), unit);
  };
  std::optional<Array> middle;
  std::optional<Array> outside;
  if (const auto& g = back.cotangent_of(1)) middle = diagonal_matrix(*g, type);
  if (const auto& whole = back.cotangent_of(0)) {
    Array g = columns_of(*whole, 0, count);
    // The spare columns turn no more than keeps them at right angles to the others.
    if (spare > 0) {
      g = g - product({columns_of(back.result(0), count, spare)},
                      {inner(columns_of(*whole, count, spare), left)});
    }
    const Array along = inner(left, g);
    accumulate(middle, rotation(skew(along), transpose(ratios)));
    if (is_complex(type)) accumulate(middle, phases(skew(along)));
    if (left.size(0) > count) outside = quotient(g - product({left}, {along}), transpose(values));
  }
  if (const auto& g = back.cotangent_of(2)) {
    const Array turn = skew(outer(right_adjoint, *g));
    accumulate(middle, rotation(turn, ratios));
    if (is_complex(type)) accumulate(middle, negated(phases(turn)));
  }
  accumulate(outside, product({left}, {middle.value()}));
  back.add(0, undefined_at_ties(product({*outside}, {right_adjoint}), values));
}

// Of a matrix that is not wide, with a square R.
void pull_qr(Pullback& back) {
  const Array& q = back.result(0);
  const Array r = triangle_of(back.result(1), true);
  std::optional<Array> middle;
  if (const auto& g = back.cotangent_of(1)) middle = outer(r, triangle_of(*g, true));
  if (const auto& g = back.cotangent_of(0)) accumulate(middle, negated(inner(*g, q)));
  std::optional<Array> total = back.cotangent_of(0);
  accumulate(total, product({q}, {mirrored(middle.value())}));
  back.add(0, adjoint(ops::substitute(r, adjoint(*total), true, false)));
}

// The rest of the square Q as a function of its first columns, since those decide the reflectors
// (Ballard and others, "Reconstructing Householder vectors from tall-skinny QR").
Array completion_of(const Array& thin, const Array& scales) {
  const Index count = thin.size(1);
  const Index spare = thin.size(0) - count;
  const Array change = cast(on_diagonal(thin), thin.type()) - thin;
  // A reflector that does nothing leaves a row and a column of zeros.
  const Array top = slice(change, 0, {0, count}) + diagonal_matrix(is_zero(scales), thin.type());
  const Array ones = identity(thin.device(), thin.type(), {spare, spare, 1, 1});
  return pad(ones, {count, 0, 0, 0}, {0, 0, 0, 0}, Border::zero) -
         product({change}, {ops::solve(adjoint(top), adjoint(slice(change, 0, {count, spare})))});
}

}  // namespace

Array matmul(const Array& lhs, MatrixForm lhs_form, const Array& rhs, MatrixForm rhs_form,
             DType type) {
  // The backward products take the cotangent in the factors' type, so that needs its range. The
  // gradients have no more digits than that type anyway.
  const bool is_wider = size_of(type) > size_of(lhs.type());
  const DType common = !is_wider                                        ? lhs.type()
                       : type == DType::f32 && lhs.type() != DType::f16 ? DType::bf16
                                                                        : type;
  if (common != lhs.type())
    return matmul(cast(lhs, common), lhs_form, cast(rhs, common), rhs_form, type);
  if (!is_wider && type != lhs.type())
    return cast(matmul(lhs, lhs_form, rhs, rhs_form, lhs.type()), type);
  Derivation step({&lhs, &rhs});
  step.keep(lhs, step.traces(1));
  step.keep(rhs, step.traces(0));
  const auto rule = [lhs_form, rhs_form, common](Pullback& back) {
    back.cotangent = cast(back.cotangent, common);
    const auto of_lhs = [&](const Array& g, const Array& other) {
      return unformed_product(lhs_form, {back.with_shared_examples(0, g, 4)},
                              adjoint_of({back.with_shared_examples(0, other, 4), rhs_form}));
    };
    const auto of_rhs = [&](const Array& g, const Array& other) {
      return unformed_product(rhs_form,
                              adjoint_of({back.with_shared_examples(1, other, 4), lhs_form}),
                              {back.with_shared_examples(1, g, 4)});
    };
    // A column of the right factor makes a column of the result, and a row of the left one a row.
    const auto pull = [&](int input, MatrixForm other_form, const auto& multiply) {
      const Array& other = back.kept(1 - input);
      const auto used = [&](const Array& g) {
        AxisSet axes = axis_bit(input);
        for (const int axis : {2, 3}) axes |= other.size(axis) == 1 ? axis_bit(axis) : 0;
        return other_form == MatrixForm::plain ? any(g, axes) : transpose(any(g, axes));
      };
      back.add(input, back.contracted(other, multiply, used));
    };
    if (back.wants(0)) pull(0, rhs_form, of_lhs);
    if (back.wants(1)) pull(1, lhs_form, of_rhs);
  };
  return step.finish(ops::matmul(lhs, lhs_form, rhs, rhs_form, type), rule);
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
            const Svd parts = ops::svd(back.kept(0), Vectors::thin);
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

// Golub and Pereyra's, which needs no gaps between the singular values.
Array pseudo_inverse(const Array& a, const Array& cutoff) {
  Derivation step({&a});
  step.keep(a);
  step.keep_result();
  return step.finish(ops::pseudo_inverse(a, cutoff), [](Pullback& back) {
    const Array &matrix = back.kept(0), &p = back.result(), &g = back.cotangent;
    const Array before = inner(g, outer(p, p));
    const Array after = inner(p, outer(p, g));
    back.add(0, before - product({matrix}, {product({p}, {before})}) + after -
                    product({after}, {product({p}, {matrix})}) - inner(p, outer(g, p)));
  });
}

QrFactors qr_factors(const Array& a, Index columns) {
  const Index count = std::min(a.size(0), a.size(1));
  const QrFactors plain = ops::qr_factors(stop_gradient(a), std::max(columns, count));
  const Array leading = columns_of(a, 0, count);
  std::array thin = {columns_of(plain.q, 0, count),
                     slice(columns_of(plain.r, 0, count), 0, {0, count})};
  {
    Derivation step({&leading});
    step.keep_result();
    step.finish_together(thin, pull_qr);
  }
  auto [q, r] = thin;
  if (a.size(1) > count)
    r = join(std::array{r, inner(q, columns_of(a, count, a.size(1) - count))}, 1);
  if (columns > count) q = join(std::array{q, completion_of(q, plain.scales)}, 1);
  const Array scales = Derivation({&a}).finish(plain.scales, [](Pullback& /*back*/) {
    fail(Error::not_supported,
         "the scales of a QR factorisation have no derivative, but Q and R do");
  });
  return {with_gradient_of(q, plain.q), with_gradient_of(resized(r, a.shape()), plain.r), scales};
}

Svd svd(const Array& a, Vectors vectors) {
  Derivation step({&a});
  const Svd plain = ops::svd(a, std::max(vectors, Vectors::thin));
  std::array parts = {plain.left, plain.values, plain.right_adjoint};
  step.keep_result();
  step.finish_together(parts, pull_svd);
  return {parts[0], parts[1], parts[2]};
}

// As for Cholesky's, the triangle that is read gets the whole of the gradient.
Eigenpairs symmetric_eigenpairs(const Array& a) {
  Derivation step({&a});
  const Eigenpairs plain = ops::symmetric_eigenpairs(a, true);
  std::array parts = {plain.values, plain.vectors};
  step.keep_result();
  step.finish_together(parts, [](Pullback& back) {
    const Array& vectors = back.result(1);
    std::optional<Array> left;
    if (const auto& g = back.cotangent_of(0)) left = vectors * cast(transpose(*g), vectors.type());
    if (const auto& g = back.cotangent_of(1))
      accumulate(left, product({vectors}, {over_gaps(inner(vectors, *g), back.result(0))}));
    const Array whole = undefined_at_ties(outer(left.value(), vectors), back.result(0));
    back.mask();
    back.add(0, with_scaled_diagonal(triangle_of(whole + adjoint(whole), false), 0.5));
  });
  return {parts[0], parts[1]};
}

}  // namespace kiln::ops::traced
