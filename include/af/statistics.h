/* Moments. Integers give f32, or f64 if they have 64 bits. */
#pragma once

#include <af/defines.h>

AF_BEGIN_C

AFAPI af_err af_mean(af_array* out, af_array in, dim_t dim);
AFAPI af_err af_mean_all(double* real, double* imag, af_array in);

/* Only AF_VARIANCE_SAMPLE divides by one less than the number of elements. */
AFAPI af_err af_stdev_v2(af_array* out, af_array in, af_var_bias bias, dim_t dim);
AFAPI af_err af_stdev_all_v2(double* real, double* imag, af_array in, af_var_bias bias);
AF_DEPRECATED("Use af_stdev_v2")
AFAPI af_err af_stdev(af_array* out, af_array in, dim_t dim);
AF_DEPRECATED("Use af_stdev_all_v2")
AFAPI af_err af_stdev_all(double* real, double* imag, af_array in);

AF_END_C

#ifdef __cplusplus

namespace af {

class array;

AFAPI array mean(const array& in, dim_t dim = -1);
template <typename T>
AFAPI T mean(const array& in);

AF_DEPRECATED("Pass an af_var_bias")
AFAPI array stdev(const array& in, dim_t dim = -1);
AFAPI array stdev(const array& in, af_var_bias bias, dim_t dim = -1);
template <typename T>
AF_DEPRECATED("Pass an af_var_bias")
AFAPI T stdev(const array& in);
template <typename T>
AFAPI T stdev(const array& in, af_var_bias bias);

}  // namespace af
#endif
