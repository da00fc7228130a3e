#include "ops/sparse/derivatives.h"

#include "ops/data/arrange.h"
#include "ops/maths/maths.h"
#include "ops/maths/variants.h"

namespace kiln::ops::traced {
namespace {

// Of a canonical matrix whose values are traced.
Array multiply_with_values(const Sparse& csr, const Array& dense) {
  const Sparse pattern = csr.with_values(stop_gradient(csr->values));
  Derivation step({&csr->values, &dense});
  step.keep(csr->values, step.traces(1));
  step.keep(dense);
  return step.finish(ops::multiply(pattern, MatrixForm::plain, dense), [pattern](Pullback& back) {
    const Array& g = back.cotangent;
    if (back.wants(1)) {
      // The pattern has the same values, and keeps its transpose.
      const Sparse own = is_traced(back.kept(0)) ? pattern.with_values(back.kept(0)) : pattern;
      back.add(1, ops::multiply(own, MatrixForm::adjoint, g));
    }
    if (!back.wants(0)) return;
    const Array at_rows = take(g, 0, rows_of(pattern));
    Array at_columns = conjugate(take(back.kept(1), 0, columns_of(pattern)));
    if (back.is_masked())
      at_columns =
          select(logical_or(at_rows, is_finite(at_columns)), at_columns, scalar_like(g, 0));
    back.add(0, at_rows * at_columns);
  });
}

}  // namespace

Array multiply(const Sparse& matrix, MatrixForm form, const Array& dense) {
  if (is_traced(matrix->values)) {
    if (form == MatrixForm::plain) return multiply_with_values(matrix.canonical(), dense);
    const Sparse transposed = matrix.canonical_transpose();
    if (form == MatrixForm::transposed) return multiply_with_values(transposed, dense);
    return conjugate(multiply_with_values(transposed, conjugate(dense)));
  }
  Derivation step({&dense});
  return step.finish(ops::multiply(matrix, form, dense), [matrix, form](Pullback& back) {
    const Array& g = back.cotangent;
    if (form == MatrixForm::transposed)
      return back.add(0, conjugate(ops::multiply(matrix, MatrixForm::plain, conjugate(g))));
    back.add(0,
             ops::multiply(matrix,
                           form == MatrixForm::plain ? MatrixForm::adjoint : MatrixForm::plain, g));
  });
}

}  // namespace kiln::ops::traced
