/* Reductions and running totals. An _all function covers the whole array, and `imag` may be null.
   In C++, dim -1 is the first that is longer than 1. */
#pragma once

#include <af/defines.h>

AF_BEGIN_C

/* Types narrower than 32 bits are widened. A _nan function reads NaN as `nanval`. */
AFAPI af_err af_sum(af_array* out, af_array in, int dim);
AFAPI af_err af_sum_all(double* real, double* imag, af_array in);
AFAPI af_err af_sum_all_array(af_array* out, af_array in);
AFAPI af_err af_sum_nan(af_array* out, af_array in, int dim, double nanval);
AFAPI af_err af_sum_nan_all(double* real, double* imag, af_array in, double nanval);
AFAPI af_err af_sum_nan_all_array(af_array* out, af_array in, double nanval);
AFAPI af_err af_product(af_array* out, af_array in, int dim);
AFAPI af_err af_product_all(double* real, double* imag, af_array in);
AFAPI af_err af_product_all_array(af_array* out, af_array in);
AFAPI af_err af_product_nan(af_array* out, af_array in, int dim, double nanval);
AFAPI af_err af_product_nan_all(double* real, double* imag, af_array in, double nanval);
AFAPI af_err af_product_nan_all_array(af_array* out, af_array in, double nanval);

/* NaN is passed over, and complex numbers are ordered by magnitude. */
AFAPI af_err af_min(af_array* out, af_array in, int dim);
AFAPI af_err af_min_all(double* real, double* imag, af_array in);
AFAPI af_err af_min_all_array(af_array* out, af_array in);
AFAPI af_err af_max(af_array* out, af_array in, int dim);
AFAPI af_err af_max_all(double* real, double* imag, af_array in);
AFAPI af_err af_max_all_array(af_array* out, af_array in);

/* With the u32 position. Of equal elements, the last minimum or the first maximum is found. */
AFAPI af_err af_imin(af_array* out, af_array* idx, af_array in, int dim);
AFAPI af_err af_imax(af_array* out, af_array* idx, af_array in, int dim);
AFAPI af_err af_imin_all(double* real, double* imag, unsigned* idx, af_array in);
AFAPI af_err af_imax_all(double* real, double* imag, unsigned* idx, af_array in);

AFAPI af_err af_all_true(af_array* out, af_array in, int dim);
AFAPI af_err af_all_true_all(double* real, double* imag, af_array in);
AFAPI af_err af_all_true_all_array(af_array* out, af_array in);
AFAPI af_err af_any_true(af_array* out, af_array in, int dim);
AFAPI af_err af_any_true_all(double* real, double* imag, af_array in);
AFAPI af_err af_any_true_all_array(af_array* out, af_array in);
AFAPI af_err af_count(af_array* out, af_array in, int dim);
AFAPI af_err af_count_all(double* real, double* imag, af_array in);
AFAPI af_err af_count_all_array(af_array* out, af_array in);

/* The inclusive running sum. */
AFAPI af_err af_accum(af_array* out, af_array in, int dim);

/* The flat positions of the non-zero elements. */
AFAPI af_err af_where(af_array* idx, af_array in);

AF_END_C

#ifdef __cplusplus

namespace af {

class array;

AFAPI array sum(const array& in, int dim = -1);
AFAPI array sum(const array& in, int dim, double nanval);
template <typename T>
AFAPI T sum(const array& in);
template <typename T>
AFAPI T sum(const array& in, double nanval);
AFAPI array product(const array& in, int dim = -1);
AFAPI array product(const array& in, int dim, double nanval);
template <typename T>
AFAPI T product(const array& in);
template <typename T>
AFAPI T product(const array& in, double nanval);

AFAPI array min(const array& in, int dim = -1);
template <typename T>
AFAPI T min(const array& in);
AFAPI void min(array& val, array& idx, const array& in, int dim = -1);
template <typename T>
AFAPI void min(T* val, unsigned* idx, const array& in);
AFAPI array max(const array& in, int dim = -1);
template <typename T>
AFAPI T max(const array& in);
AFAPI void max(array& val, array& idx, const array& in, int dim = -1);
template <typename T>
AFAPI void max(T* val, unsigned* idx, const array& in);

AFAPI array allTrue(const array& in, int dim = -1);
template <typename T>
AFAPI T allTrue(const array& in);
AFAPI array anyTrue(const array& in, int dim = -1);
template <typename T>
AFAPI T anyTrue(const array& in);
AFAPI array count(const array& in, int dim = -1);
template <typename T>
AFAPI T count(const array& in);

AFAPI array accum(const array& in, int dim = 0);

AFAPI array where(const array& in);

}  // namespace af
#endif
