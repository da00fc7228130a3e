// These take and give the engine's own layout of matrices, which kiln/linalg.py arranges.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include "arguments.h"
#include "ops/linear/determinants.h"
#include "ops/linear/solve.h"
#include "ops/maths/maths.h"

namespace kiln::python {

using namespace ops;

void bind_factorisations(nb::module_& module) {
  define_slow(module, "solve", solve);
  define_slow(module, "determinants", determinants);
  define_slow(module, "pseudo_inverse", pseudo_inverse);
  define_slow(
      module, "ranks", +[](const Array& a, const Array& cutoff) {
        return cast(ranks(a, cutoff, Cutoff::relative), DType::s64);
      });
  define_slow(
      module, "log_determinants", +[](const Array& a) {
        const LogDeterminants parts = log_determinants(a);
        return std::pair(parts.signs, parts.logarithms);
      });
  define_slow(
      module, "cholesky", +[](const Array& a, bool is_upper) {
        const Cholesky factor = cholesky(a, is_upper);
        return std::pair(factor.packed, factor.failed_minor);
      });
  define_slow(
      module, "qr", +[](const Array& a, Index columns) {
        const Qr factors = qr(a);
        return std::pair(q_of(factors, columns), factors.packed);
      });
  define_slow(
      module, "svd", +[](const Array& a, bool wants_vectors, bool is_full) {
        const Svd parts = svd(a, !wants_vectors ? Vectors::none
                                 : is_full      ? Vectors::full
                                                : Vectors::thin);
        return std::tuple(parts.left, parts.values, parts.right_adjoint);
      });
  define_slow(
      module, "eigenpairs", +[](const Array& a, bool is_symmetric, bool wants_vectors) {
        const Eigenpairs pairs =
            (is_symmetric ? symmetric_eigenpairs : eigenpairs)(a, wants_vectors);
        return std::pair(pairs.values, pairs.vectors);
      });
}

}  // namespace kiln::python
