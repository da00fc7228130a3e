#include "ops/linear/iterative.h"

#include <cmath>

#include "base/error.h"
#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/derivation.h"
#include "ops/linear/implicit.h"
#include "ops/linear/matmul.h"
#include "ops/linear/norm.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"
#include "ops/sparse/arithmetic.h"

namespace kiln::ops {
namespace {

using ops::operator*;
using Multiplier = std::complex<double>;

Array inner_product(const Array& a, const Array& b) { return sum(conjugate(a) * b, every_axis); }
Multiplier value_of(const Array& number) { return first_element(number).value(); }
Array operator*(Multiplier factor, const Array& x) {
  return constant(x.device(), Scalar::of(factor, x.type()), {}) * x;
}

Array applied(const SystemMatrix& matrix, const Array& x) {
  if (const auto* sparse = std::get_if<Sparse>(&matrix))
    return multiply(*sparse, MatrixForm::plain, x);
  return matmul(std::get<Array>(matrix), MatrixForm::plain, x, MatrixForm::plain);
}

const Array& values_in(const SystemMatrix& matrix) {
  const auto* sparse = std::get_if<Sparse>(&matrix);
  return sparse != nullptr ? (*sparse)->values : std::get<Array>(matrix);
}

// Neither a gradient nor a pointer can reach it.
SystemMatrix as_constant(const SystemMatrix& matrix) {
  const Array values = stop_gradient(values_in(matrix));
  if (const auto* sparse = std::get_if<Sparse>(&matrix))
    return is_traced((*sparse)->values) ? sparse->with_values(values) : *sparse;
  return values.node()->is_exposed ? evaluated_copy(values) : values;
}

SystemMatrix adjoint_system(const SystemMatrix& matrix) {
  const Array values = conjugate(values_in(matrix));
  if (const auto* sparse = std::get_if<Sparse>(&matrix))
    return sparse->with_values(values).flipped();
  return transpose(values);
}

bool is_usable(Multiplier factor) { return std::isfinite(std::abs(factor)) && factor != 0.0; }

// One run of a method, on a residual of length 1. It ends when it believes that the residual has
// shrunk to `goal`, when it breaks down, or when the iterations run out.
struct Run {
  const IterativeProblem& problem;
  Array residual;
  double goal;
  Index& iterations;
  Array x = constant(residual.device(), {residual.type()}, residual.shape());

  Array preconditioned(const Array& r) const { return stop_gradient(problem.preconditioner(r)); }
  bool may_continue() const { return iterations < problem.most_iterations; }

  // True if that reaches the goal.
  bool step(Multiplier length, const Array& direction, const Array& image) {
    x = x + length * direction;
    residual = residual - length * image;
    const Array square = inner_product(residual, residual);
    evaluate(std::array{x, residual, square});
    return !(value_of(square).real() > goal * goal);
  }
};

void run_conjugate_gradients(Run& run) {
  Array direction = run.x;
  for (Multiplier last_energy = 1; run.may_continue();) {
    const Array descent = run.preconditioned(run.residual);
    const Multiplier energy = value_of(inner_product(run.residual, descent));
    direction = descent + energy / std::exchange(last_energy, energy) * direction;
    const Array image = applied(run.problem.matrix, direction);
    const Multiplier length = energy / value_of(inner_product(direction, image));
    if (!is_usable(length)) return;
    ++run.iterations;
    if (run.step(length, direction, image)) return;
  }
}

void run_bicgstab(Run& run) {
  const Array shadow = run.residual;
  Array direction = shadow;
  for (Multiplier overlap = 1; run.may_continue();) {
    const Array search = run.preconditioned(direction);
    const Array image = applied(run.problem.matrix, search);
    const Multiplier length = overlap / value_of(inner_product(shadow, image));
    if (!is_usable(length)) return;
    ++run.iterations;
    if (run.step(length, search, image)) return;
    const Array smoother = run.preconditioned(run.residual);
    const Array smoothed = applied(run.problem.matrix, smoother);
    const Multiplier weight =
        value_of(inner_product(smoothed, run.residual) / inner_product(smoothed, smoothed));
    if (!is_usable(weight) || run.step(weight, smoother, smoothed)) return;
    const Multiplier next = value_of(inner_product(shadow, run.residual));
    direction = run.residual + next / std::exchange(overlap, next) * (length / weight) *
                                   (direction - weight * image);
    evaluate(direction);
  }
}

// A method's own residual drifts from the true one, so it starts again for as long as that helps.
IterativeSolution iterate(void (*method)(Run&), const IterativeProblem& problem) {
  for (const Array* x : {&values_in(problem.matrix), &problem.b, &problem.guess})
    require_one_example(*x);
  const double scale = norm(problem.b);
  if (scale == 0) return {problem.b, true, 0, 0};
  Array residual = problem.b - applied(problem.matrix, problem.guess);
  IterativeSolution best = {problem.guess, false, 0, norm(residual) / scale};
  while (best.residual > problem.tolerance && best.iterations < problem.most_iterations) {
    const double size = best.residual * scale;
    Run run = {problem, residual / scalar_like(residual, size),
               std::min(problem.tolerance / best.residual, 0.5), best.iterations};
    method(run);
    const Array x = best.x + size * run.x;
    residual = problem.b - applied(problem.matrix, x);
    const double reached = norm(residual) / scale;
    // Conjugate gradients shrink the error even where the residual grows.
    if (!(reached < best.residual) && (run.may_continue() || !std::isfinite(reached))) break;
    best.x = x;
    best.residual = reached;
  }
  best.has_converged = best.residual <= problem.tolerance;
  return best;
}

IterativeSolution solve_by(void (*method)(Run&), const IterativeProblem& problem) {
  if (!is_traced(values_in(problem.matrix), problem.b, problem.guess))
    return iterate(method, problem);
  IterativeProblem plain = problem;
  plain.matrix = as_constant(problem.matrix);
  plain.b = stop_gradient(problem.b);
  plain.guess = stop_gradient(problem.guess);
  IterativeSolution solution = iterate(method, plain);
  const auto solver = [method, matrix = plain.matrix, tolerance = problem.tolerance,
                       most = std::max(problem.most_iterations, 10 * problem.b.elements())](
                          const Array& sides, bool is_adjoint) {
    const SystemMatrix own = is_adjoint ? adjoint_system(matrix) : matrix;
    const Array zeros = constant(sides.device(), {sides.type()}, sides.shape());
    const IterativeSolution found =
        iterate(method, {own, jacobi_preconditioner(own), sides, zeros, tolerance, most});
    // Rounding may stop it a little short.
    if (found.residual > std::max(std::sqrt(tolerance), 1e-3))
      fail(Error::runtime, "the solver for a gradient stopped at a residual of {}", found.residual);
    return found.x;
  };
  solution.x = with_implicit_gradient(
      solution.x, [&](const Array& x) { return problem.b - applied(problem.matrix, x); }, solver);
  return solution;
}

}  // namespace

Operator jacobi_preconditioner(const SystemMatrix& matrix) {
  const auto* sparse = std::get_if<Sparse>(&matrix);
  const Array& values = values_in(matrix);
  const Array own =
      stop_gradient(sparse != nullptr ? diagonal_of(*sparse) : diagonal(values, 0, values.size(0)));
  const Array one = scalar_like(own, 1);
  const Array factors = select(is_zero(own), one, one / own);
  evaluate(factors);
  return [factors](const Array& residual) { return residual * factors; };
}

IterativeSolution conjugate_gradients(const IterativeProblem& problem) {
  return solve_by(run_conjugate_gradients, problem);
}
IterativeSolution bicgstab(const IterativeProblem& problem) {
  return solve_by(run_bicgstab, problem);
}

}  // namespace kiln::ops
