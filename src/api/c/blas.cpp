#include "af/blas.h"

#include "api/c/entry.h"
#include "ops/data/arrange.h"
#include "ops/linear/matmul.h"
#include "ops/maths/maths.h"

namespace kiln::api {
namespace {

MatrixForm to_form(af_mat_prop option, const char* name) {
  if (option == AF_MAT_NONE) return MatrixForm::plain;
  if (option == AF_MAT_TRANS) return MatrixForm::transposed;
  if (option == AF_MAT_CTRANS) return MatrixForm::adjoint;
  fail(Error::not_supported, "{} is {}, but must be AF_MAT_NONE, AF_MAT_TRANS or AF_MAT_CTRANS",
       name, static_cast<int>(option));
}

Array transposed(const Array& x, bool conjugate) {
  return x.is_empty() ? x : ops::transpose(conjugate ? ops::conjugate(x) : x);
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_matmul(af_array* out, af_array lhs, af_array rhs, af_mat_prop optLhs,
                 af_mat_prop optRhs) {
  return entry(out, [&] {
    const Array a = unwrap(lhs, "lhs");
    const Array b = unwrap(rhs, "rhs");
    if (a.type() != b.type())
      fail(Error::different_types, "lhs {} and rhs {} must have one type", a, b);
    if (!is_floating(a.type())) fail(Error::type, "lhs {} and rhs {} must be floating", a, b);
    return ops::matmul(a, to_form(optLhs, "optLhs"), b, to_form(optRhs, "optRhs"));
  });
}

af_err af_transpose(af_array* out, af_array in, bool conjugate) {
  return entry(out, [&] { return transposed(unwrap(in), conjugate); });
}

af_err af_transpose_inplace(af_array in, bool conjugate) {
  return entry([&] {
    modify(in, "in", [&](Array& x) {
      if (x.size(0) != x.size(1)) fail(Error::size, "in is {}, but must be square", x);
      x = transposed(x, conjugate);
    });
  });
}
