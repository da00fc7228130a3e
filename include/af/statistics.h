/* Statistics. Integers give f32, or f64 if they have 64 bits. An _all function covers the whole
   array, as do the C++ templates. In C++, dim -1 is the first that is longer than 1. */
#pragma once

#include <af/defines.h>

AF_BEGIN_C

/* The mean. Weights are real floats, and their dims of 1 stretch. */
AFAPI af_err af_mean(af_array* out, af_array in, dim_t dim);
AFAPI af_err af_mean_weighted(af_array* out, af_array in, af_array weights, dim_t dim);
AFAPI af_err af_mean_all(double* real, double* imag, af_array in);
AFAPI af_err af_mean_all_weighted(double* real, double* imag, af_array in, af_array weights);

/* The variance and the standard deviation. Only AF_VARIANCE_SAMPLE divides by one less than the
   number of elements, or than their weight. */
AFAPI af_err af_var_v2(af_array* out, af_array in, af_var_bias bias, dim_t dim);
AFAPI af_err af_var_weighted(af_array* out, af_array in, af_array weights, dim_t dim);
AFAPI af_err af_var_all_v2(double* realVal, double* imagVal, af_array in, af_var_bias bias);
AFAPI af_err af_var_all_weighted(double* realVal, double* imagVal, af_array in, af_array weights);
AFAPI af_err af_stdev_v2(af_array* out, af_array in, af_var_bias bias, dim_t dim);
AFAPI af_err af_stdev_all_v2(double* real, double* imag, af_array in, af_var_bias bias);

/* The mean and the variance together. `weights` may be null or empty. */
AFAPI af_err af_meanvar(af_array* mean, af_array* var, af_array in, af_array weights,
                        af_var_bias bias, dim_t dim);

/* The covariance of each pair of columns, each measured from its own mean. */
AFAPI af_err af_cov_v2(af_array* out, af_array X, af_array Y, af_var_bias bias);

/* Pearson's correlation, over all the elements. */
AFAPI af_err af_corrcoef(double* realVal, double* imagVal, af_array X, af_array Y);

/* The middle element in order, or the mean of the middle two. A NaN makes the median NaN. */
AFAPI af_err af_median(af_array* out, af_array in, dim_t dim);
AFAPI af_err af_median_all(double* realVal, double* imagVal, af_array in);

/* The `k` greatest or least along `dim`, best first, with their u32 positions. Ties go to the
   earlier, and NaN comes last. */
AFAPI af_err af_topk(af_array* values, af_array* indices, af_array in, int k, int dim,
                     af_topk_function order);

/* Here `isbiased` asks to divide by one less than the number of elements. */
AF_DEPRECATED("Use af_var_v2")
AFAPI af_err af_var(af_array* out, af_array in, bool isbiased, dim_t dim);
AF_DEPRECATED("Use af_var_all_v2")
AFAPI af_err af_var_all(double* realVal, double* imagVal, af_array in, bool isbiased);
AF_DEPRECATED("Use af_stdev_v2")
AFAPI af_err af_stdev(af_array* out, af_array in, dim_t dim);
AF_DEPRECATED("Use af_stdev_all_v2")
AFAPI af_err af_stdev_all(double* real, double* imag, af_array in);
AF_DEPRECATED("Use af_cov_v2")
AFAPI af_err af_cov(af_array* out, af_array X, af_array Y, bool isbiased);

AF_END_C

#ifdef __cplusplus

namespace af {

class array;

AFAPI array mean(const array& in, dim_t dim = -1);
AFAPI array mean(const array& in, const array& weights, dim_t dim = -1);
template <typename T>
AFAPI T mean(const array& in);
template <typename T>
AFAPI T mean(const array& in, const array& weights);

AF_DEPRECATED("Pass an af_var_bias")
AFAPI array var(const array& in, bool isbiased = false, dim_t dim = -1);
AFAPI array var(const array& in, af_var_bias bias, dim_t dim = -1);
AFAPI array var(const array& in, const array& weights, dim_t dim = -1);
template <typename T>
AF_DEPRECATED("Pass an af_var_bias")
AFAPI T var(const array& in, bool isbiased = false);
template <typename T>
AFAPI T var(const array& in, af_var_bias bias);
template <typename T>
AFAPI T var(const array& in, const array& weights);
AFAPI void meanvar(array& mean, array& var, const array& in, const array& weights,
                   af_var_bias bias = AF_VARIANCE_POPULATION, dim_t dim = -1);

AF_DEPRECATED("Pass an af_var_bias")
AFAPI array stdev(const array& in, dim_t dim = -1);
AFAPI array stdev(const array& in, af_var_bias bias, dim_t dim = -1);
template <typename T>
AF_DEPRECATED("Pass an af_var_bias")
AFAPI T stdev(const array& in);
template <typename T>
AFAPI T stdev(const array& in, af_var_bias bias);

AF_DEPRECATED("Pass an af_var_bias")
AFAPI array cov(const array& X, const array& Y, bool isbiased = false);
AFAPI array cov(const array& X, const array& Y, af_var_bias bias);
template <typename T>
AFAPI T corrcoef(const array& X, const array& Y);

AFAPI array median(const array& in, dim_t dim = -1);
template <typename T>
AFAPI T median(const array& in);
AFAPI void topk(array& values, array& indices, const array& in, int k, int dim = -1,
                topkFunction order = AF_TOPK_MAX);

}  // namespace af
#endif
