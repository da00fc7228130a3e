#include <exception>

#include "api/cpp/calls.h"

namespace kiln {
namespace {

using af::array;
using namespace af::calls;

constexpr af_array* unwanted = nullptr;

// An exception cannot pass through the C function, so it waits here.
struct Preconditioning {
  const solver_options& options;
  std::exception_ptr failure;

  static af_err apply(af_array* out, af_array residual, void* context) noexcept {
    auto& self = *static_cast<Preconditioning*>(context);
    try {
      *out = fetch(af_retain_array, self.options.precondition(make(af_retain_array, residual)));
      return AF_SUCCESS;
    } catch (...) {
      self.failure = std::current_exception();
      return AF_ERR_RUNTIME;
    }
  }
};

solution solve_by(decltype(kiln_cg)* method, const array& a, const array& b,
                  const solver_options& options) {
  Preconditioning context = {options};
  const kiln_solver_options plain = {options.tolerance,
                                     options.max_iterations,
                                     options.guess.isempty() ? nullptr : options.guess.get(),
                                     options.preconditioner,
                                     options.precondition ? Preconditioning::apply : nullptr,
                                     &context};
  af_array x = nullptr;
  kiln_convergence report{};
  const af_err status = method(&x, &report, a.get(), b.get(), &plain);
  if (context.failure) std::rethrow_exception(context.failure);
  kiln::check(status);
  return {array(x), report.converged, report.iterations, report.residual};
}

}  // namespace

eigenpairs eigh(const array& in) {
  eigenpairs pairs;
  make_two(kiln_eigh, pairs.values, pairs.vectors, in);
  return pairs;
}

eigenpairs eig(const array& in) {
  eigenpairs pairs;
  make_two(kiln_eig, pairs.values, pairs.vectors, in);
  return pairs;
}

array eigvalsh(const array& in) { return make(kiln_eigh, unwanted, in); }
array eigvals(const array& in) { return make(kiln_eig, unwanted, in); }

singular_parts svd(const array& in, bool full) {
  singular_parts parts;
  make_three(kiln_svd, parts.u, parts.s, parts.vt, in, full);
  return parts;
}

array svdvals(const array& in) {
  af_array values = nullptr;
  call(kiln_svd, unwanted, &values, unwanted, in, false);
  return array(values);
}

array solve(const array& a, const array& b) { return make(kiln_solve, a, b); }
array inverse(const array& in) { return make(kiln_inverse, in); }

array matmul(const array& lhs, const array& rhs, af::dtype type, af::matProp optLhs,
             af::matProp optRhs) {
  return make(kiln_matmul, lhs, rhs, type, optLhs, optRhs);
}

array einsum(const char* subscripts, const std::vector<array>& inputs) {
  std::vector<af_array> handles;
  handles.reserve(inputs.size());
  for (const array& input : inputs) handles.push_back(input.get());
  return make(kiln_einsum, subscripts, static_cast<unsigned>(handles.size()), handles.data());
}

array sparse_matmul(const array& lhs, const array& rhs) {
  return make(kiln_sparse_matmul, lhs, rhs);
}
array sparse_transpose(const array& in, bool conjugate) {
  return make(kiln_sparse_transpose, in, conjugate);
}
solution cg(const array& a, const array& b, const solver_options& options) {
  return solve_by(kiln_cg, a, b, options);
}
solution bicgstab(const array& a, const array& b, const solver_options& options) {
  return solve_by(kiln_bicgstab, a, b, options);
}

}  // namespace kiln
