#include "ops/linear/iterative.h"

#include <cmath>

#include "exec/evaluate.h"
#include "ops/linear/norm.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

using ops::operator*;
using Multiplier = std::complex<double>;

Array inner_product(const Array& a, const Array& b) { return sum(conjugate(a) * b, every_axis); }
Multiplier value_of(const Array& number) { return first_element(number).value(); }
Array operator*(Multiplier factor, const Array& x) {
  return constant(x.device(), Scalar::of(factor, x.type()), {}) * x;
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
    const Array descent = run.problem.preconditioner(run.residual);
    const Multiplier energy = value_of(inner_product(run.residual, descent));
    direction = descent + energy / std::exchange(last_energy, energy) * direction;
    const Array image = run.problem.matrix(direction);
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
    const Array search = run.problem.preconditioner(direction);
    const Array image = run.problem.matrix(search);
    const Multiplier length = overlap / value_of(inner_product(shadow, image));
    if (!is_usable(length)) return;
    ++run.iterations;
    if (run.step(length, search, image)) return;
    const Array smoother = run.problem.preconditioner(run.residual);
    const Array smoothed = run.problem.matrix(smoother);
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
IterativeSolution solve_by(void (*method)(Run&), const IterativeProblem& problem) {
  const double scale = norm(problem.b);
  if (scale == 0) return {problem.b, true, 0, 0};
  Array residual = problem.b - problem.matrix(problem.guess);
  IterativeSolution best = {problem.guess, false, 0, norm(residual) / scale};
  while (best.residual > problem.tolerance && best.iterations < problem.most_iterations) {
    const double size = best.residual * scale;
    Run run = {problem, residual / scalar_like(residual, size),
               std::min(problem.tolerance / best.residual, 0.5), best.iterations};
    method(run);
    const Array x = best.x + size * run.x;
    residual = problem.b - problem.matrix(x);
    const double reached = norm(residual) / scale;
    // Conjugate gradients shrink the error even where the residual grows.
    if (!(reached < best.residual) && (run.may_continue() || !std::isfinite(reached))) break;
    best.x = x;
    best.residual = reached;
  }
  best.has_converged = best.residual <= problem.tolerance;
  return best;
}

}  // namespace

IterativeSolution conjugate_gradients(const IterativeProblem& problem) {
  return solve_by(run_conjugate_gradients, problem);
}
IterativeSolution bicgstab(const IterativeProblem& problem) {
  return solve_by(run_bicgstab, problem);
}

}  // namespace kiln::ops
