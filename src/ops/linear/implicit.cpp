#include "ops/linear/implicit.h"

#include "ops/derivation.h"

namespace kiln::ops {
namespace {

Array solved_as_constant(const ConstantSolver& solver, const Array& sides, bool is_adjoint) {
  if (!is_batched(sides)) return solver(sides, is_adjoint);
  const auto one = [&](std::span<const Array> own) {
    return std::vector{solved_as_constant(solver, own[0], is_adjoint)};
  };
  return for_each_example(one, std::array{&sides}).front();
}

Array solved_linearly(const ConstantSolver& solver, const Array& sides, bool is_adjoint) {
  Derivation step({&sides});
  return step.finish(solved_as_constant(solver, sides, is_adjoint), [=](Pullback& back) {
    back.add(0, solved_linearly(solver, back.cotangent, !is_adjoint));
  });
}

size_t recordings_of(const Array& x) {
  if (!is_traced(x)) return 0;
  const std::lock_guard lock(marks().mutex);
  return marks().places_of(x).size();
}

}  // namespace

// A step of the chord method leaves the solution where it is, and makes one more order of its
// derivatives right. Each recording may take one order.
Array with_implicit_gradient(const Array& x, const Operator& residual,
                             const ConstantSolver& solver) {
  Array solution = stop_gradient(x);
  Array rest = residual(solution);
  for (size_t steps = recordings_of(rest); steps > 0; --steps) {
    solution = Derivation({&solution, &rest}).finish(x, [solver](Pullback& back) {
      if (back.wants(0)) back.add(0, back.cotangent);
      if (back.wants(1)) back.add(1, solved_linearly(solver, back.cotangent, true));
    });
    if (steps > 1) rest = residual(solution);
  }
  return solution;
}

}  // namespace kiln::ops
