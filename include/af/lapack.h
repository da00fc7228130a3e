/* Factorisations of floating matrices. Dims 2 and 3 are batches, except for Cholesky and for the
   functions that give one number. */
#pragma once

#include <af/array.h>
#include <af/defines.h>

AF_BEGIN_C

/* in = u diag(s) vt, with square u and vt, and s descending. `in` must be finite. */
AFAPI af_err af_svd(af_array* u, af_array* s, af_array* vt, af_array in);
AFAPI af_err af_svd_inplace(af_array* u, af_array* s, af_array* vt, af_array in);

/* in(pivot, :) = lower upper. In place, it has LAPACK's layout and, if asked, LAPACK's pivots. */
AFAPI af_err af_lu(af_array* lower, af_array* upper, af_array* pivot, af_array in);
AFAPI af_err af_lu_inplace(af_array* pivot, af_array in, bool is_lapack_piv);

/* in = q r, with a square q. `tau` has the scales of the reflectors. In place, it has LAPACK's
   layout. */
AFAPI af_err af_qr(af_array* q, af_array* r, af_array* tau, af_array in);
AFAPI af_err af_qr_inplace(af_array* tau, af_array in);

/* The triangle whose product with its adjoint is `in`. `info`, which C++ returns, is 0, or the
   order of the first minor that is not positive definite. */
AFAPI af_err af_cholesky(af_array* out, int* info, af_array in, bool is_upper);
AFAPI af_err af_cholesky_inplace(int* info, af_array in, bool is_upper);

/* Solves a x = b. A singular square system gives infinities or NaN. One that is not square gets the
   least-squares solution of least norm. AF_MAT_UPPER or AF_MAT_LOWER, and AF_MAT_DIAG_UNIT, solve a
   triangle. */
AFAPI af_err af_solve(af_array* x, af_array a, af_array b, af_mat_prop options);

/* Solves a x = b, given what af_lu_inplace made of the matrix, with LAPACK's pivots. */
AFAPI af_err af_solve_lu(af_array* x, af_array a, af_array piv, af_array b, af_mat_prop options);

/* The inverse of a square matrix. `options` is AF_MAT_NONE. */
AFAPI af_err af_inverse(af_array* out, af_array in, af_mat_prop options);

/* The pseudoinverse. It drops the singular values up to the greatest times `tol` times the longer
   side. */
AFAPI af_err af_pinverse(af_array* out, af_array in, double tol, af_mat_prop options);

/* How many singular values are above `tol`. */
AFAPI af_err af_rank(unsigned* rank, af_array in, double tol);

/* The determinant of a square matrix. */
AFAPI af_err af_det(double* det_real, double* det_imag, af_array in);

/* The vector norms take a matrix as one vector. `p` is for AF_NORM_VECTOR_P, and
   AF_NORM_MATRIX_L_PQ is the q-norm of the columns' p-norms. */
AFAPI af_err af_norm(double* out, af_array in, af_norm_type type, double p, double q);

/* Always true. */
AFAPI af_err af_is_lapack_available(bool* out);

AF_END_C

#ifdef __cplusplus

namespace af {

AFAPI void svd(array& u, array& s, array& vt, const array& in);
AFAPI void svdInPlace(array& u, array& s, array& vt, array& in);
AFAPI void lu(array& out, array& pivot, const array& in, bool is_lapack_piv = true);
AFAPI void lu(array& lower, array& upper, array& pivot, const array& in);
AFAPI void luInPlace(array& pivot, array& in, bool is_lapack_piv = true);
AFAPI void qr(array& out, array& tau, const array& in);
AFAPI void qr(array& q, array& r, array& tau, const array& in);
AFAPI void qrInPlace(array& tau, array& in);
AFAPI int cholesky(array& out, const array& in, bool is_upper = true);
AFAPI int choleskyInPlace(array& in, bool is_upper = true);

AFAPI array solve(const array& a, const array& b, matProp options = AF_MAT_NONE);
AFAPI array solveLU(const array& a, const array& piv, const array& b,
                    matProp options = AF_MAT_NONE);
AFAPI array inverse(const array& in, matProp options = AF_MAT_NONE);
AFAPI array pinverse(const array& in, double tol = 1E-6, matProp options = AF_MAT_NONE);

AFAPI unsigned rank(const array& in, double tol = 1E-5);
template <typename T>
AFAPI T det(const array& in);
AFAPI double norm(const array& in, normType type = AF_NORM_EUCLID, double p = 1, double q = 1);
AFAPI bool isLAPACKAvailable();

}  // namespace af
#endif
