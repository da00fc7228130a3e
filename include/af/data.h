/* Making arrays, and moving their elements about. */
#pragma once

#include <af/defines.h>

AF_BEGIN_C

AFAPI af_err af_constant(af_array* arr, double val, unsigned ndims, const dim_t* dims,
                         af_dtype type);
AFAPI af_err af_constant_complex(af_array* arr, double real, double imag, unsigned ndims,
                                 const dim_t* dims, af_dtype type);
AFAPI af_err af_constant_long(af_array* arr, long long val, unsigned ndims, const dim_t* dims);
AFAPI af_err af_constant_ulong(af_array* arr, unsigned long long val, unsigned ndims,
                               const dim_t* dims);
AFAPI af_err af_identity(af_array* out, unsigned ndims, const dim_t* dims, af_dtype type);

/* Counts along one dim. */
AFAPI af_err af_range(af_array* out, unsigned ndims, const dim_t* dims, int seq_dim, af_dtype type);

/* Counts through `dims`, and tiles the result by `tdims`. */
AFAPI af_err af_iota(af_array* out, unsigned ndims, const dim_t* dims, unsigned t_ndims,
                     const dim_t* tdims, af_dtype type);

/* Diagonal `num` is that many places above the main one. */
AFAPI af_err af_diag_create(af_array* out, af_array in, int num);
AFAPI af_err af_diag_extract(af_array* out, af_array in, int num);
AFAPI af_err af_lower(af_array* out, af_array in, bool is_unit_diag);
AFAPI af_err af_upper(af_array* out, af_array in, bool is_unit_diag);

AFAPI af_err af_join(af_array* out, int dim, af_array first, af_array second);
AFAPI af_err af_join_many(af_array* out, int dim, unsigned n_arrays, const af_array* inputs);
AFAPI af_err af_tile(af_array* out, af_array in, unsigned x, unsigned y, unsigned z, unsigned w);
AFAPI af_err af_moddims(af_array* out, af_array in, unsigned ndims, const dim_t* dims);
AFAPI af_err af_flat(af_array* out, af_array in);
AFAPI af_err af_flip(af_array* out, af_array in, unsigned dim);
AFAPI af_err af_pad(af_array* out, af_array in, unsigned begin_ndims, const dim_t* begin_dims,
                    unsigned end_ndims, const dim_t* end_dims, af_border_type pad_fill_type);

/* Each argument is the dim of `in` that goes in its place. */
AFAPI af_err af_reorder(af_array* out, af_array in, unsigned x, unsigned y, unsigned z, unsigned w);

/* Circular, towards higher positions. */
AFAPI af_err af_shift(af_array* out, af_array in, int x, int y, int z, int w);

/* `a` where `cond` is true, and `b` elsewhere. */
AFAPI af_err af_select(af_array* out, af_array cond, af_array a, af_array b);
AFAPI af_err af_select_scalar_r(af_array* out, af_array cond, af_array a, double b);
AFAPI af_err af_select_scalar_r_long(af_array* out, af_array cond, af_array a, long long b);
AFAPI af_err af_select_scalar_r_ulong(af_array* out, af_array cond, af_array a,
                                      unsigned long long b);
AFAPI af_err af_select_scalar_l(af_array* out, af_array cond, double a, af_array b);
AFAPI af_err af_select_scalar_l_long(af_array* out, af_array cond, long long a, af_array b);
AFAPI af_err af_select_scalar_l_ulong(af_array* out, af_array cond, unsigned long long a,
                                      af_array b);

/* The same, with the result put in `a`. */
AFAPI af_err af_replace(af_array a, af_array cond, af_array b);
AFAPI af_err af_replace_scalar(af_array a, af_array cond, double b);
AFAPI af_err af_replace_scalar_long(af_array a, af_array cond, long long b);
AFAPI af_err af_replace_scalar_ulong(af_array a, af_array cond, unsigned long long b);

AF_END_C

#ifdef __cplusplus
#include <af/dim4.hpp>
#include <af/traits.hpp>

namespace af {

class array;

template <typename T>
AFAPI array constant(T val, const dim4& dims,
                     dtype ty = static_cast<dtype>(dtype_traits<T>::ctype));
template <typename T>
AFAPI array constant(T val, dim_t d0, af_dtype ty = static_cast<dtype>(dtype_traits<T>::ctype));
template <typename T>
AFAPI array constant(T val, dim_t d0, dim_t d1,
                     af_dtype ty = static_cast<dtype>(dtype_traits<T>::ctype));
template <typename T>
AFAPI array constant(T val, dim_t d0, dim_t d1, dim_t d2,
                     af_dtype ty = static_cast<dtype>(dtype_traits<T>::ctype));
template <typename T>
AFAPI array constant(T val, dim_t d0, dim_t d1, dim_t d2, dim_t d3,
                     af_dtype ty = static_cast<dtype>(dtype_traits<T>::ctype));
AFAPI array identity(const dim4& dims, dtype ty = f32);
AFAPI array identity(dim_t d0, dtype ty = f32);
AFAPI array identity(dim_t d0, dim_t d1, dtype ty = f32);
AFAPI array identity(dim_t d0, dim_t d1, dim_t d2, dtype ty = f32);
AFAPI array identity(dim_t d0, dim_t d1, dim_t d2, dim_t d3, dtype ty = f32);

AFAPI array range(const dim4& dims, int seq_dim = -1, dtype ty = f32);
AFAPI array range(dim_t d0, dim_t d1 = 1, dim_t d2 = 1, dim_t d3 = 1, int seq_dim = -1,
                  dtype ty = f32);

AFAPI array iota(const dim4& dims, const dim4& tile_dims = dim4(1), dtype ty = f32);

AFAPI array diag(const array& in, int num = 0, bool extract = true);
AFAPI array lower(const array& in, bool is_unit_diag = false);
AFAPI array upper(const array& in, bool is_unit_diag = false);

AFAPI array join(int dim, const array& first, const array& second);
AFAPI array join(int dim, const array& first, const array& second, const array& third);
AFAPI array join(int dim, const array& first, const array& second, const array& third,
                 const array& fourth);
AFAPI array tile(const array& in, unsigned x, unsigned y = 1, unsigned z = 1, unsigned w = 1);
AFAPI array tile(const array& in, const dim4& dims);
AFAPI array moddims(const array& in, const dim4& dims);
AFAPI array moddims(const array& in, dim_t d0, dim_t d1 = 1, dim_t d2 = 1, dim_t d3 = 1);
AFAPI array moddims(const array& in, unsigned ndims, const dim_t* dims);
AFAPI array flat(const array& in);
AFAPI array flip(const array& in, unsigned dim);
AFAPI array pad(const array& in, const dim4& beginPadding, const dim4& endPadding,
                borderType padFillType);

AFAPI array reorder(const array& in, unsigned x, unsigned y = 1, unsigned z = 2, unsigned w = 3);

AFAPI array shift(const array& in, int x, int y = 0, int z = 0, int w = 0);

AFAPI array select(const array& cond, const array& a, const array& b);
AFAPI array select(const array& cond, const array& a, const double& b);
AFAPI array select(const array& cond, const double& a, const array& b);
AFAPI array select(const array& cond, const array& a, long long b);
AFAPI array select(const array& cond, const array& a, unsigned long long b);
AFAPI array select(const array& cond, long long a, const array& b);
AFAPI array select(const array& cond, unsigned long long a, const array& b);

AFAPI void replace(array& a, const array& cond, const array& b);
AFAPI void replace(array& a, const array& cond, const double& b);
AFAPI void replace(array& a, const array& cond, long long b);
AFAPI void replace(array& a, const array& cond, unsigned long long b);

}  // namespace af
#endif
