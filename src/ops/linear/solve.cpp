#include "ops/linear/solve.h"

#include <cfloat>
#include <cmath>

#include "base/error.h"
#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/linear/derivatives.h"
#include "ops/linear/elimination.h"
#include "ops/linear/matmul.h"
#include "ops/linear/norm.h"
#include "ops/maths/maths.h"
#include "ops/random/random.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

Index batches_of(const Array& a) { return a.size(2) * a.size(3); }

// Calls `solver` on operands with the same batches. One matrix takes all of b's as more columns.
template <class Solver>
Array with_matching_batches(const Array& a, const Array& b, const Solver& solver) {
  const auto batches =
      broadcast_shape(collapsed(a.shape(), matrix_axes), collapsed(b.shape(), matrix_axes));
  if (!batches)
    fail(Error::size, "a {} and b {} must agree in dims 2 and 3, or have 1 there", a, b);
  const auto shape_of = [&](Index rows, Index columns) {
    return Shape{rows, columns, (*batches)[2], (*batches)[3]};
  };
  if (batches_of(a) == 1) {
    return reshape(solver(a, reshape(b, {b.size(0), b.elements() / b.size(0), 1, 1})),
                   shape_of(a.size(1), b.size(1)));
  }
  return solver(broadcast(a, shape_of(a.size(0), a.size(1))),
                broadcast(b, shape_of(b.size(0), b.size(1))));
}

// The operands go to the solver once, and not for each step.
template <class Steps>
Array on_solver(const Array& a, const Array& b, const Steps& steps) {
  Device& solver = solver_for(a);
  return moved_to(a.device(), steps(moved_to(solver, a), moved_to(solver, b)));
}

Array are_significant(const Array& values, const Array& cutoff, Cutoff kind) {
  const Array own = cast(moved_to(values.device(), cutoff), values.type());
  return less(kind == Cutoff::relative ? slice(values, 0, {0, 1}) * own : own, values);
}

// Applies the pseudo-inverse to whatever U's adjoint has been applied to.
Array unscaled(const Svd& parts, const Array& projected, const Array& cutoff) {
  const Array& values = parts.values;
  const Array is_kept = are_significant(values, cutoff, Cutoff::relative);
  const Array scaled =
      select(is_kept, projected / cast(values, projected.type()), scalar_like(projected, 0));
  return matmul(parts.right_adjoint, MatrixForm::adjoint, scaled, MatrixForm::plain);
}

// Whether each upper triangle surely has no singular value below `cutoff` times its greatest. The
// diagonal cannot tell, so this is inverse iteration on 8 normal vectors. After k steps their norm
// is at least |g| / least^k, where g is their part along the least value's vector, and |g| < 1/16
// has a chance below 10^-12. The Frobenius norm bounds the greatest value.
bool has_full_rank(const Array& r, double cutoff) {
  constexpr Index vectors = 8;
  constexpr int most_steps = 8;
  constexpr double least_part = 1.0 / 16;
  const Array size = norms(r, matrix_axes, 2);
  const Array upper = r / cast(size, r.type());
  // Below this, QR may have lost squares to underflow.
  const Array is_in_range = less(scalar_like(size, is_double(r.type()) ? 1e-138 : 1e-12), size);
  Array x = RandomEngine(Algorithm::philox, 0)
                .draw(r.device(), Distribution::normal, r.type(), {r.size(0), vectors, 1, 1});
  x = broadcast(x, with_extent(r.shape(), 1, vectors));
  for (int step = 0; step < most_steps; ++step) {
    const bool is_even = step % 2 == 0;
    x = substitute(is_even ? upper : adjoint(upper), x, is_even, false) * scalar_like(x, cutoff);
    // A NaN is never less.
    const Array has_shrunk = less(norms(x, matrix_axes, 2), scalar_like(size, least_part));
    if (first_element(all(logical_and(has_shrunk, is_in_range), every_axis)).real != 0) return true;
  }
  return false;
}

// By QR if `is_regular` holds for its triangle, and otherwise by SVD.
template <class Test>
Array least_norm_solution(const Array& a, const Array& b, double cutoff, const Test& is_regular) {
  const auto [shorter, longer] = std::minmax({a.size(0), a.size(1)});
  const bool is_tall = a.size(0) == longer;
  const Qr factors = qr(is_tall ? a : adjoint(a));
  const Array r = triangle(slice(factors.packed, 0, {0, shorter}), Triangle::upper, false);
  if (!is_regular(r)) {
    const Svd parts = svd(a, Vectors::thin);
    return unscaled(parts, matmul(parts.left, MatrixForm::adjoint, b, MatrixForm::plain),
                    scalar_like(parts.values, cutoff));
  }
  if (is_tall) return substitute(r, slice(times_q(factors, b, true), 0, {0, shorter}), true, false);
  const Array y = substitute(adjoint(r), b, false, false);
  return times_q(factors, resized(y, with_extent(y.shape(), 0, longer)), false);
}

Array solve_oblong(const Array& a, const Array& b) {
  // Rounding leaves about this much where a singular value should be 0. The usual bound grows with
  // the side itself, which for a long f32 matrix would discard a tenth of its range.
  const auto side = static_cast<double>(std::max(a.size(0), a.size(1)));
  const double cutoff =
      (is_double(a.type()) ? DBL_EPSILON : FLT_EPSILON) * std::min(side, 4 * std::sqrt(side));
  return least_norm_solution(a, b, cutoff,
                             [&](const Array& r) { return has_full_rank(r, cutoff); });
}

// The library's routine needs a copy of the matrix, which on a CPU takes longer than solving for a
// few columns. A product reads it as it lies, so all but the blocks on the diagonal go to products.
Array substitute_in_halves(const Array& a, const Array& b, bool is_upper, bool has_unit_diagonal) {
  constexpr Index largest_block = 128;
  const Index side = a.size(0);
  if (side <= largest_block || b.size(1) * 16 > side || is_traced(a, b) || is_batched(a, b) ||
      a.device().target().kind != TargetKind::cpu)
    return substitute(a, b, is_upper, has_unit_diagonal);
  const Array matrix = array_over(a.device(), a.type(), a.shape(), strided_layout_of(a));
  const auto part = [&](Slice rows, Slice columns) {
    return slice(slice(matrix, 0, rows), 1, columns);
  };
  const Slice top = {0, side / 2};
  const Slice bottom = {side / 2, side - side / 2};
  const auto [first, second] = is_upper ? std::pair(bottom, top) : std::pair(top, bottom);
  const Array known =
      substitute_in_halves(part(first, first), slice(b, 0, first), is_upper, has_unit_diagonal);
  const Array left = slice(b, 0, second) -
                     matmul(part(second, first), MatrixForm::plain, known, MatrixForm::plain);
  const Array rest = substitute_in_halves(part(second, second), left, is_upper, has_unit_diagonal);
  return join(is_upper ? std::array{rest, known} : std::array{known, rest}, 0);
}

}  // namespace

Array solve(const Array& a, const Array& b) {
  if (is_traced(a, b)) return traced::solve(a, b);
  if (is_batched(a, b)) return solved_for_examples(a, b, solve);
  return with_matching_batches(a, b, [](const Array& matrix, const Array& sides) {
    if (matrix.size(0) != matrix.size(1)) return on_solver(matrix, sides, solve_oblong);
    if (suits_elimination(matrix)) return eliminate(matrix, sides);
    return on_solver(matrix, sides,
                     [](const Array& m, const Array& s) { return solve_factorized(lu(m), s); });
  });
}

Array solve_triangle(const Array& a, const Array& b, bool is_upper, bool has_unit_diagonal) {
  return with_matching_batches(a, b, [&](const Array& matrix, const Array& sides) {
    return substitute_in_halves(matrix, sides, is_upper, has_unit_diagonal);
  });
}

Array solve_factorized(const Lu& lu, const Array& b) {
  const Array swapped = gather(b, 0, permutation_of(lu.pivots, b.size(0)));
  return on_solver(lu.packed, swapped, [](const Array& packed, const Array& sides) {
    return substitute_in_halves(packed, substitute_in_halves(packed, sides, false, true), true,
                                false);
  });
}

Array inverse(const Array& a) { return solve(a, identity(a.device(), a.type(), a.shape())); }

LeastSquares least_squares(const Array& a, const Array& b, double cutoff) {
  if (is_traced(a, b)) return traced::least_squares(a, b, cutoff);
  if (is_batched(b) && !is_batched(a)) {
    std::optional<Array> shared;
    const Array x = with_batch_along(1, b, [&](const Array& sides) {
      const LeastSquares fit = least_squares(a, sides, cutoff);
      shared = fit.singular_values;
      return fit.x;
    });
    return {x, shared.value()};
  }
  if (is_batched(a, b)) {
    const auto together = [cutoff](std::span<const Array> own) {
      const auto fit =
          least_squares(stretched_along(3, own, 0), stretched_along(3, own, 1), cutoff);
      return std::vector{fit.x, fit.singular_values};
    };
    const std::vector<Array> parts = with_batch_along(3, together, {&a, &b});
    return {parts[0], parts[1]};
  }
  std::optional<Array> values;
  const auto is_regular = [&](const Array& r) {
    values = svd(r, Vectors::none).values;
    const Array are_kept = are_significant(*values, scalar_like(*values, cutoff), Cutoff::relative);
    return first_element(all(are_kept, every_axis)).real != 0;
  };
  const Array x = on_solver(a, b, [&](const Array& matrix, const Array& sides) {
    return least_norm_solution(matrix, sides, cutoff, is_regular);
  });
  return {x, moved_to(a.device(), values.value())};
}

Array pseudo_inverse(const Array& a, const Array& cutoff) {
  if (is_traced(a)) return traced::pseudo_inverse(a, cutoff);
  const Svd parts = svd(moved_to(solver_for(a), a), Vectors::thin);
  return moved_to(a.device(), unscaled(parts, adjoint(parts.left), cutoff));
}

Array ranks(const Array& a, const Array& cutoff, Cutoff kind) {
  return sum(are_significant(svd(stop_gradient(a), Vectors::none).values, cutoff, kind),
             axis_bit(0));
}

}  // namespace kiln::ops
