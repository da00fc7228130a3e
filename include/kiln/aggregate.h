/* Totals at positions that repeat, counts of labels, and quantiles. Each gives the same bits on
   every run. */
#pragma once

#include <af/defines.h>

/* What a quantile is where it falls between two elements. NEAREST breaks a tie for the even rank.
 */
typedef AF_ENUM{KILN_QUANTILE_LINEAR = 0, KILN_QUANTILE_LOWER = 1, KILN_QUANTILE_HIGHER = 2,
                KILN_QUANTILE_NEAREST = 3, KILN_QUANTILE_MIDPOINT = 4} kiln_quantile_method;

AF_BEGIN_C

/* Gives `in` with each slice of `values` along `dim` added to the slice at its position, however
   often that comes. `positions` is a vector of integers, and those outside the dim are passed over.
   `values` has the type of `in`, and its dims of 1 stretch. */
AFAPI af_err kiln_scatter_add(af_array* out, af_array in, af_array positions, af_array values,
                              int dim);

/* The same, but the least or the greatest real number is kept. A NaN spreads. */
AFAPI af_err kiln_scatter_min(af_array* out, af_array in, af_array positions, af_array values,
                              int dim);
AFAPI af_err kiln_scatter_max(af_array* out, af_array in, af_array positions, af_array values,
                              int dim);

/* A column of how often each of 0 to bins - 1 is among the labels, as u32. Other integers are
   passed over. If `bins` is 0, it waits for the greatest label and goes up to that. `weights` is
   null, or has the dims of `labels`, and then the column has their totals and their type. */
AFAPI af_err kiln_bincount(af_array* out, af_array labels, af_array weights, dim_t bins);

/* The values below which these fractions, from 0 to 1, of each line lie. They take the place of
   `dim`, with the type that af_median gives. A line with a NaN gives NaN. */
AFAPI af_err kiln_quantiles(af_array* out, af_array in, const double* fractions, unsigned count,
                            int dim, kiln_quantile_method method);

AF_END_C

#ifdef __cplusplus
#include <af/array.h>

#include <vector>

namespace kiln {

AFAPI af::array scatter_add(const af::array& in, const af::array& positions,
                            const af::array& values, int dim = 0);
AFAPI af::array scatter_min(const af::array& in, const af::array& positions,
                            const af::array& values, int dim = 0);
AFAPI af::array scatter_max(const af::array& in, const af::array& positions,
                            const af::array& values, int dim = 0);

AFAPI af::array bincount(const af::array& labels, dim_t bins = 0);
AFAPI af::array bincount(const af::array& labels, const af::array& weights, dim_t bins = 0);

// As kiln_quantiles. Dim -1 is the first that is longer than 1.
AFAPI af::array quantiles(const af::array& in, const std::vector<double>& fractions, int dim = -1,
                          kiln_quantile_method method = KILN_QUANTILE_LINEAR);

}  // namespace kiln
#endif
