/* Matrix products and transposes. Dims 2 and 3 are batches. */
#pragma once

#include <af/defines.h>

AF_BEGIN_C

/* The matrix product. Each option is AF_MAT_NONE, AF_MAT_TRANS or AF_MAT_CTRANS, and batches of 1
   stretch. Either operand may be sparse. The result is sparse if both are. Dense s8 operands give
   f32. */
AFAPI af_err af_matmul(af_array* out, af_array lhs, af_array rhs, af_mat_prop optLhs,
                       af_mat_prop optRhs);

/* C = alpha A B + beta C. The factors have the product's type. If *C is null it gets a new array.
   If it is a slice of another array, that one changes. */
AFAPI af_err af_gemm(af_array* C, af_mat_prop opA, af_mat_prop opB, const void* alpha, af_array A,
                     af_array B, const void* beta);

/* The inner product of two columns. The options are AF_MAT_NONE or AF_MAT_CONJ. */
AFAPI af_err af_dot(af_array* out, af_array lhs, af_array rhs, af_mat_prop optLhs,
                    af_mat_prop optRhs);
AFAPI af_err af_dot_all(double* real, double* imag, af_array lhs, af_array rhs, af_mat_prop optLhs,
                        af_mat_prop optRhs);

/* Swaps dims 0 and 1. In place, the matrix must be square. */
AFAPI af_err af_transpose(af_array* out, af_array in, bool conjugate);
AFAPI af_err af_transpose_inplace(af_array in, bool conjugate);

AF_END_C

#ifdef __cplusplus

namespace af {

class array;

AFAPI array matmul(const array& lhs, const array& rhs, matProp optLhs = AF_MAT_NONE,
                   matProp optRhs = AF_MAT_NONE);

// A chain of products, grouped to keep the one in between small.
AFAPI array matmul(const array& a, const array& b, const array& c);
AFAPI array matmul(const array& a, const array& b, const array& c, const array& d);

// Products in which each operand marked T is transposed.
AFAPI array matmulNT(const array& lhs, const array& rhs);
AFAPI array matmulTN(const array& lhs, const array& rhs);
AFAPI array matmulTT(const array& lhs, const array& rhs);

template <typename T>
AFAPI T dot(const array& lhs, const array& rhs, matProp optLhs = AF_MAT_NONE,
            matProp optRhs = AF_MAT_NONE);
AFAPI array dot(const array& lhs, const array& rhs, matProp optLhs = AF_MAT_NONE,
                matProp optRhs = AF_MAT_NONE);

AFAPI array transpose(const array& in, bool conjugate = false);
AFAPI void transposeInPlace(array& in, bool conjugate = false);

}  // namespace af
#endif
