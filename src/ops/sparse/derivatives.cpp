#include "ops/sparse/derivatives.h"

#include "ops/maths/maths.h"

namespace kiln::ops::traced {

Array multiply(const Sparse& matrix, MatrixForm form, const Array& dense) {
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
