/* Reductions, running totals, sorts and sets. An _all function covers the whole array, as do the
   C++ templates, and `imag` may be null. An _all_array function leaves that result on the device.
   In C++, dim -1 is the first that is longer than 1. */
#pragma once

#include <af/defines.h>

AF_BEGIN_C

/* Sums and products along `dim`, which is left with an extent of 1. Types narrower than 32 bits are
   widened, though a product of b8 is b8. Integers wrap in an array, but not in the double of an
   _all function. A _nan function reads NaN as `nanval`. */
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

/* The least or greatest element. NaN is passed over, and complex numbers are ordered by
   magnitude. */
AFAPI af_err af_min(af_array* out, af_array in, int dim);
AFAPI af_err af_min_all(double* real, double* imag, af_array in);
AFAPI af_err af_min_all_array(af_array* out, af_array in);
AFAPI af_err af_max(af_array* out, af_array in, int dim);
AFAPI af_err af_max_all(double* real, double* imag, af_array in);
AFAPI af_err af_max_all_array(af_array* out, af_array in);

/* The least or greatest element, with its u32 position. Of equal elements, the last minimum or the
   first maximum is found. */
AFAPI af_err af_imin(af_array* out, af_array* idx, af_array in, int dim);
AFAPI af_err af_imax(af_array* out, af_array* idx, af_array in, int dim);
AFAPI af_err af_imin_all(double* real, double* imag, unsigned* idx, af_array in);
AFAPI af_err af_imax_all(double* real, double* imag, unsigned* idx, af_array in);

/* The greatest of the first `ragged_len` elements of each line, and its position. The lengths are
   u32, with the dims of the result. */
AFAPI af_err af_max_ragged(af_array* val, af_array* idx, af_array in, af_array ragged_len, int dim);

/* Whether all or any of the elements are non-zero, as b8, and how many are, as u32. NaN is
   non-zero. af_count_all counts past 2^32. */
AFAPI af_err af_all_true(af_array* out, af_array in, int dim);
AFAPI af_err af_all_true_all(double* real, double* imag, af_array in);
AFAPI af_err af_all_true_all_array(af_array* out, af_array in);
AFAPI af_err af_any_true(af_array* out, af_array in, int dim);
AFAPI af_err af_any_true_all(double* real, double* imag, af_array in);
AFAPI af_err af_any_true_all_array(af_array* out, af_array in);
AFAPI af_err af_count(af_array* out, af_array in, int dim);
AFAPI af_err af_count_all(double* real, double* imag, af_array in);
AFAPI af_err af_count_all_array(af_array* out, af_array in);

/* Reductions with one result for each run of equal neighbours in `keys`, a vector of integers as
   long as the dim. `keys_out` gets each run's key. Nothing is sorted. */
AFAPI af_err af_sum_by_key(af_array* keys_out, af_array* vals_out, af_array keys, af_array vals,
                           int dim);
AFAPI af_err af_sum_by_key_nan(af_array* keys_out, af_array* vals_out, af_array keys, af_array vals,
                               int dim, double nanval);
AFAPI af_err af_product_by_key(af_array* keys_out, af_array* vals_out, af_array keys, af_array vals,
                               int dim);
AFAPI af_err af_product_by_key_nan(af_array* keys_out, af_array* vals_out, af_array keys,
                                   af_array vals, int dim, double nanval);
AFAPI af_err af_min_by_key(af_array* keys_out, af_array* vals_out, af_array keys, af_array vals,
                           int dim);
AFAPI af_err af_max_by_key(af_array* keys_out, af_array* vals_out, af_array keys, af_array vals,
                           int dim);
AFAPI af_err af_all_true_by_key(af_array* keys_out, af_array* vals_out, af_array keys,
                                af_array vals, int dim);
AFAPI af_err af_any_true_by_key(af_array* keys_out, af_array* vals_out, af_array keys,
                                af_array vals, int dim);
AFAPI af_err af_count_by_key(af_array* keys_out, af_array* vals_out, af_array keys, af_array vals,
                             int dim);

/* Running totals. af_accum is the inclusive sum. An exclusive total leaves out its own element, and
   starts from the identity of `op`. A total starts again wherever `key` changes. */
AFAPI af_err af_accum(af_array* out, af_array in, int dim);
AFAPI af_err af_scan(af_array* out, af_array in, int dim, af_binary_op op, bool inclusive_scan);
AFAPI af_err af_scan_by_key(af_array* out, af_array key, af_array in, int dim, af_binary_op op,
                            bool inclusive_scan);

/* The differences in[i + 1] - in[i] along `dim`, and the differences between those. */
AFAPI af_err af_diff1(af_array* out, af_array in, int dim);
AFAPI af_err af_diff2(af_array* out, af_array in, int dim);

/* Sorts real numbers along `dim`: alone, with the u32 positions that they came from, or as keys
   that carry values along. Equal ones keep their order, and NaN comes last in either direction. */
AFAPI af_err af_sort(af_array* out, af_array in, unsigned dim, bool isAscending);
AFAPI af_err af_sort_index(af_array* out, af_array* indices, af_array in, unsigned dim,
                           bool isAscending);
AFAPI af_err af_sort_by_key(af_array* out_keys, af_array* out_values, af_array keys,
                            af_array values, unsigned dim, bool isAscending);

/* The distinct elements of one vector, of either of two, or of both, as an ascending column. The
   flags are promises that may save a sort. */
AFAPI af_err af_set_unique(af_array* out, af_array in, bool is_sorted);
AFAPI af_err af_set_union(af_array* out, af_array first, af_array second, bool is_unique);
AFAPI af_err af_set_intersect(af_array* out, af_array first, af_array second, bool is_unique);

/* The flat positions of the non-zero elements, as an ascending u32 column. */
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
AFAPI array max(const array& in, int dim = -1);
template <typename T>
AFAPI T max(const array& in);

// As af_imin and af_imax.
AFAPI void min(array& val, array& idx, const array& in, int dim = -1);
template <typename T>
AFAPI void min(T* val, unsigned* idx, const array& in);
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

// As af_max_ragged.
AFAPI void max(array& val, array& idx, const array& in, const array& ragged_len, int dim);

AFAPI void sumByKey(array& keys_out, array& vals_out, const array& keys, const array& vals,
                    int dim = -1);
AFAPI void sumByKey(array& keys_out, array& vals_out, const array& keys, const array& vals, int dim,
                    double nanval);
AFAPI void productByKey(array& keys_out, array& vals_out, const array& keys, const array& vals,
                        int dim = -1);
AFAPI void productByKey(array& keys_out, array& vals_out, const array& keys, const array& vals,
                        int dim, double nanval);
AFAPI void minByKey(array& keys_out, array& vals_out, const array& keys, const array& vals,
                    int dim = -1);
AFAPI void maxByKey(array& keys_out, array& vals_out, const array& keys, const array& vals,
                    int dim = -1);
AFAPI void allTrueByKey(array& keys_out, array& vals_out, const array& keys, const array& vals,
                        int dim = -1);
AFAPI void anyTrueByKey(array& keys_out, array& vals_out, const array& keys, const array& vals,
                        int dim = -1);
AFAPI void countByKey(array& keys_out, array& vals_out, const array& keys, const array& vals,
                      int dim = -1);

AFAPI array accum(const array& in, int dim = 0);
AFAPI array scan(const array& in, int dim = 0, binaryOp op = AF_BINARY_ADD,
                 bool inclusive_scan = true);
AFAPI array scanByKey(const array& key, const array& in, int dim = 0, binaryOp op = AF_BINARY_ADD,
                      bool inclusive_scan = true);
AFAPI array diff1(const array& in, int dim = 0);
AFAPI array diff2(const array& in, int dim = 0);

AFAPI array sort(const array& in, unsigned dim = 0, bool isAscending = true);
AFAPI void sort(array& out, array& indices, const array& in, unsigned dim = 0,
                bool isAscending = true);
AFAPI void sort(array& out_keys, array& out_values, const array& keys, const array& values,
                unsigned dim = 0, bool isAscending = true);

AFAPI array setUnique(const array& in, bool is_sorted = false);
AFAPI array setUnion(const array& first, const array& second, bool is_unique = false);
AFAPI array setIntersect(const array& first, const array& second, bool is_unique = false);

AFAPI array where(const array& in);

}  // namespace af
#endif
