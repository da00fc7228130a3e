/* Matrix products and transposes. Dims 2 and 3 are batches. */
#pragma once

#include <af/defines.h>

AF_BEGIN_C

AFAPI af_err af_matmul(af_array* out, af_array lhs, af_array rhs, af_mat_prop optLhs,
                       af_mat_prop optRhs);
AFAPI af_err af_transpose(af_array* out, af_array in, bool conjugate);
AFAPI af_err af_transpose_inplace(af_array in, bool conjugate);

AF_END_C

#ifdef __cplusplus

namespace af {

class array;

AFAPI array matmul(const array& lhs, const array& rhs, matProp optLhs = AF_MAT_NONE,
                   matProp optRhs = AF_MAT_NONE);
AFAPI array matmul(const array& a, const array& b, const array& c);
AFAPI array matmul(const array& a, const array& b, const array& c, const array& d);
AFAPI array matmulNT(const array& lhs, const array& rhs);
AFAPI array matmulTN(const array& lhs, const array& rhs);
AFAPI array matmulTT(const array& lhs, const array& rhs);
AFAPI array transpose(const array& in, bool conjugate = false);
AFAPI void transposeInPlace(array& in, bool conjugate = false);

}  // namespace af
#endif
