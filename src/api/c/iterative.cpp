#include "ops/linear/iterative.h"

#include "api/c/entry.h"
#include "api/c/sparse_handles.h"
#include "kiln/linear.h"

namespace kiln::api {
namespace {

void check_like(const Array& x, const char* name, const Array& b) {
  if (x.type() != b.type())
    fail(Error::different_types, "{} is {}, but must have the type of b {}", name, x, b);
  if (x.shape() != b.shape())
    fail(Error::size, "{} is {}, but must have the dims of b {}", name, x, b);
}

ops::SystemMatrix system_matrix(af_array a) {
  if (find_sparse(a) != nullptr) return unwrap_sparse(a, "a");
  return unwrap(a, "a");
}

ops::Operator preconditioner_of(af_array a, const kiln_solver_options& options) {
  if (options.precondition != nullptr) {
    return [options](const Array& residual) {
      const OwnedHandle in(wrap(residual));
      af_array out = nullptr;
      if (const af_err status = options.precondition(&out, in.get(), options.context);
          status != AF_SUCCESS)
        fail(static_cast<Error>(status), "the preconditioner gave error {}",
             static_cast<int>(status));
      Array result = unwrap(out, "the preconditioner's result");
      if (out != in.get()) release(out);
      check_like(result, "the preconditioner's result", residual);
      return result;
    };
  }
  if (options.preconditioner == KILN_PRECONDITIONER_JACOBI)
    return ops::jacobi_preconditioner(system_matrix(a));
  if (options.preconditioner != KILN_PRECONDITIONER_NONE)
    fail(Error::argument, "preconditioner is {}, which is not a kiln_preconditioner",
         static_cast<int>(options.preconditioner));
  return [](const Array& residual) { return residual; };
}

void solve_by(ops::IterativeSolution (*method)(const ops::IterativeProblem&), af_array* x,
              kiln_convergence* report, af_array a, af_array b, const kiln_solver_options* given) {
  require_pointer(x, "x");
  require_pointer(report, "report");
  const kiln_solver_options options = given != nullptr ? *given : kiln_solver_options{};
  const Array& matrix = described(a, "a");
  const Array sides = unwrap(b, "b");
  const Index side = sides.size(0);
  if (sides.shape() != column(side) || matrix.shape() != Shape{side, side, 1, 1})
    fail(Error::size, "a is {} and b is {}, but they must be a square matrix and a column as long",
         matrix, sides);
  if (matrix.type() != sides.type())
    fail(Error::different_types, "a {} and b {} must have one type", matrix, sides);
  if (!is_floating(sides.type()) || is_narrow_float(sides.type()))
    fail(Error::type, "b is {}, but must be f32, f64, c32 or c64", sides);
  if (!(options.tolerance >= 0))
    fail(Error::argument, "tolerance is {}, but must not be negative", options.tolerance);
  if (options.max_iterations < 0)
    fail(Error::argument, "max_iterations is {}, but must not be negative", options.max_iterations);
  const Array guess = options.guess != nullptr
                          ? unwrap(options.guess, "guess")
                          : constant(sides.device(), {sides.type()}, sides.shape());
  check_like(guess, "guess", sides);
  const double usual_tolerance = is_double(sides.type()) ? 1e-10 : 1e-5;
  const ops::IterativeSolution solution =
      method({system_matrix(a), preconditioner_of(a, options), sides, guess,
              options.tolerance > 0 ? options.tolerance : usual_tolerance,
              options.max_iterations > 0 ? options.max_iterations : 10 * side});
  *x = wrap(solution.x);
  *report = {solution.has_converged, solution.iterations, solution.residual};
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err kiln_cg(af_array* x, kiln_convergence* report, af_array a, af_array b,
               const kiln_solver_options* options) {
  return entry([&] { solve_by(ops::conjugate_gradients, x, report, a, b, options); });
}

af_err kiln_bicgstab(af_array* x, kiln_convergence* report, af_array a, af_array b,
                     const kiln_solver_options* options) {
  return entry([&] { solve_by(ops::bicgstab, x, report, a, b, options); });
}
