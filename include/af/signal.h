/* Fourier transforms, convolution, filters and interpolation. Higher dims are batches. */
#pragma once

#include <af/defines.h>

AF_BEGIN_C

/* Discrete Fourier transforms along the first one, two or three dims. The result is only multiplied
   by `norm_factor`, so the inverse does not divide by the size. If all the sizes are positive, the
   input is cut or filled up with zeros to fit them. In place, it must be complex. */
AFAPI af_err af_fft(af_array* out, af_array in, double norm_factor, dim_t odim0);
AFAPI af_err af_fft2(af_array* out, af_array in, double norm_factor, dim_t odim0, dim_t odim1);
AFAPI af_err af_fft3(af_array* out, af_array in, double norm_factor, dim_t odim0, dim_t odim1,
                     dim_t odim2);
AFAPI af_err af_ifft(af_array* out, af_array in, double norm_factor, dim_t odim0);
AFAPI af_err af_ifft2(af_array* out, af_array in, double norm_factor, dim_t odim0, dim_t odim1);
AFAPI af_err af_ifft3(af_array* out, af_array in, double norm_factor, dim_t odim0, dim_t odim1,
                      dim_t odim2);
AFAPI af_err af_fft_inplace(af_array in, double norm_factor);
AFAPI af_err af_fft2_inplace(af_array in, double norm_factor);
AFAPI af_err af_fft3_inplace(af_array in, double norm_factor);
AFAPI af_err af_ifft_inplace(af_array in, double norm_factor);
AFAPI af_err af_ifft2_inplace(af_array in, double norm_factor);
AFAPI af_err af_ifft3_inplace(af_array in, double norm_factor);

/* Transforms from and to n real numbers. The complex side has n / 2 + 1 elements along dim 0, and
   `is_odd` says whether n is odd. */
AFAPI af_err af_fft_r2c(af_array* out, af_array in, double norm_factor, dim_t pad0);
AFAPI af_err af_fft2_r2c(af_array* out, af_array in, double norm_factor, dim_t pad0, dim_t pad1);
AFAPI af_err af_fft3_r2c(af_array* out, af_array in, double norm_factor, dim_t pad0, dim_t pad1,
                         dim_t pad2);
AFAPI af_err af_fft_c2r(af_array* out, af_array in, double norm_factor, bool is_odd);
AFAPI af_err af_fft2_c2r(af_array* out, af_array in, double norm_factor, bool is_odd);
AFAPI af_err af_fft3_c2r(af_array* out, af_array in, double norm_factor, bool is_odd);

/* How many plans each library may keep. At first it is 32. */
AFAPI af_err af_set_fft_plan_cache_size(size_t cache_size);

/* Convolution along the first one, two or three dims, with zeros outside the signal. The result has
   the signal's type. AF_CONV_AUTO takes the quicker way. By FFT, one NaN or infinity reaches every
   element. */
AFAPI af_err af_convolve1(af_array* out, af_array signal, af_array filter, af_conv_mode mode,
                          af_conv_domain domain);
AFAPI af_err af_convolve2(af_array* out, af_array signal, af_array filter, af_conv_mode mode,
                          af_conv_domain domain);
AFAPI af_err af_convolve3(af_array* out, af_array signal, af_array filter, af_conv_mode mode,
                          af_conv_domain domain);
AFAPI af_err af_fft_convolve1(af_array* out, af_array signal, af_array filter, af_conv_mode mode);
AFAPI af_err af_fft_convolve2(af_array* out, af_array signal, af_array filter, af_conv_mode mode);
AFAPI af_err af_fft_convolve3(af_array* out, af_array signal, af_array filter, af_conv_mode mode);

/* Separable convolution. `col_filter` runs along dim 0, and `row_filter` along dim 1. */
AFAPI af_err af_convolve2_sep(af_array* out, af_array col_filter, af_array row_filter,
                              af_array signal, af_conv_mode mode);

/* A layer of a neural network, in f16, f32 or f64. The signal is d0 by d1 by C channels by N
   images, the filter f0 by f1 by C by K, and the result o0 by o1 by K by N, where o = 1 + (d + 2
   padding - (f - 1) dilation - 1) / stride. The filter is flipped, unlike in most libraries for
   networks. Each setting has a value for dim 0 and one for dim 1, which is 1 if it is left out. */
AFAPI af_err af_convolve2_nn(af_array* out, af_array signal, af_array filter, unsigned stride_dims,
                             const dim_t* strides, unsigned padding_dims, const dim_t* paddings,
                             unsigned dilation_dims, const dim_t* dilations);

/* Filters along dim 0, from zeros: a[0] y[n] + a[1] y[n - 1] + … = b[0] x[n] + b[1] x[n - 1] + ….
   For af_fir, a is 1. */
AFAPI af_err af_fir(af_array* y, af_array b, af_array x);
AFAPI af_err af_iir(af_array* y, af_array b, af_array a, af_array x);

/* The median of each window. Here AF_PAD_SYM does not repeat the edge. A column is filtered only
   along dim 0. */
AFAPI af_err af_medfilt(af_array* out, af_array in, dim_t wind_length, dim_t wind_width,
                        af_border_type edge_pad);
AFAPI af_err af_medfilt1(af_array* out, af_array in, dim_t wind_width, af_border_type edge_pad);
AFAPI af_err af_medfilt2(af_array* out, af_array in, dim_t wind_length, dim_t wind_width,
                         af_border_type edge_pad);

/* Interpolates along one or two dims. Sample n lies at position n or, in a _uniform function, at
   `idx_start` + n `idx_step`. Positions outside the array give `off_grid`. Two arrays of positions
   pair up element by element. A _v2 function writes into *out unless that is null. */
AFAPI af_err af_approx1(af_array* out, af_array in, af_array pos, af_interp_type method,
                        float off_grid);
AFAPI af_err af_approx1_v2(af_array* out, af_array in, af_array pos, af_interp_type method,
                           float off_grid);
AFAPI af_err af_approx1_uniform(af_array* out, af_array in, af_array pos, int interp_dim,
                                double idx_start, double idx_step, af_interp_type method,
                                float off_grid);
AFAPI af_err af_approx1_uniform_v2(af_array* out, af_array in, af_array pos, int interp_dim,
                                   double idx_start, double idx_step, af_interp_type method,
                                   float off_grid);
AFAPI af_err af_approx2(af_array* out, af_array in, af_array pos0, af_array pos1,
                        af_interp_type method, float off_grid);
AFAPI af_err af_approx2_v2(af_array* out, af_array in, af_array pos0, af_array pos1,
                           af_interp_type method, float off_grid);
AFAPI af_err af_approx2_uniform(af_array* out, af_array in, af_array pos0, int interp_dim0,
                                double idx_start_dim0, double idx_step_dim0, af_array pos1,
                                int interp_dim1, double idx_start_dim1, double idx_step_dim1,
                                af_interp_type method, float off_grid);
AFAPI af_err af_approx2_uniform_v2(af_array* out, af_array in, af_array pos0, int interp_dim0,
                                   double idx_start_dim0, double idx_step_dim0, af_array pos1,
                                   int interp_dim1, double idx_start_dim1, double idx_step_dim1,
                                   af_interp_type method, float off_grid);

AF_END_C

#ifdef __cplusplus
#include <af/dim4.hpp>

namespace af {

class array;

// As af_fft and its like. dft transforms along all the dims that `in` has, up to three.
AFAPI array fft(const array& in, dim_t odim0 = 0);
AFAPI array fft2(const array& in, dim_t odim0 = 0, dim_t odim1 = 0);
AFAPI array fft3(const array& in, dim_t odim0 = 0, dim_t odim1 = 0, dim_t odim2 = 0);
AFAPI array fftNorm(const array& in, double norm_factor, dim_t odim0 = 0);
AFAPI array fft2Norm(const array& in, double norm_factor, dim_t odim0 = 0, dim_t odim1 = 0);
AFAPI array fft3Norm(const array& in, double norm_factor, dim_t odim0 = 0, dim_t odim1 = 0,
                     dim_t odim2 = 0);
AFAPI void fftInPlace(array& in, double norm_factor = 1.0);
AFAPI void fft2InPlace(array& in, double norm_factor = 1.0);
AFAPI void fft3InPlace(array& in, double norm_factor = 1.0);
AFAPI array dft(const array& in, double norm_factor, dim4 outDims);
AFAPI array dft(const array& in, dim4 outDims);
AFAPI array dft(const array& in);

// The inverses of those. ifft, ifft2, ifft3 and their InPlace forms divide by the size. The others
// do so only if `norm_factor` tells them to.
AFAPI array ifft(const array& in, dim_t odim0 = 0);
AFAPI array ifft2(const array& in, dim_t odim0 = 0, dim_t odim1 = 0);
AFAPI array ifft3(const array& in, dim_t odim0 = 0, dim_t odim1 = 0, dim_t odim2 = 0);
AFAPI array ifftNorm(const array& in, double norm_factor, dim_t odim0 = 0);
AFAPI array ifft2Norm(const array& in, double norm_factor, dim_t odim0 = 0, dim_t odim1 = 0);
AFAPI array ifft3Norm(const array& in, double norm_factor, dim_t odim0 = 0, dim_t odim1 = 0,
                      dim_t odim2 = 0);
AFAPI void ifftInPlace(array& in, double norm_factor = 1.0);
AFAPI void ifft2InPlace(array& in, double norm_factor = 1.0);
AFAPI void ifft3InPlace(array& in, double norm_factor = 1.0);
AFAPI array idft(const array& in, double norm_factor, dim4 outDims);
AFAPI array idft(const array& in, dim4 outDims);
AFAPI array idft(const array& in);

// As af_fft_r2c and af_fft_c2r, along `rank` dims. fftC2R divides by the size if `norm_factor` is
// 0.
template <int rank>
AFAPI array fftR2C(const array& in, const dim4& dims, double norm_factor = 1.0);
template <int rank>
AFAPI array fftR2C(const array& in, double norm_factor = 1.0);
template <int rank>
AFAPI array fftC2R(const array& in, bool is_odd = false, double norm_factor = 1.0);

AFAPI void setFFTPlanCacheSize(size_t cacheSize);

// As af_convolve3, along the dims that both operands have, and as af_convolve2_sep.
AFAPI array convolve(const array& signal, const array& filter, convMode mode = AF_CONV_DEFAULT,
                     convDomain domain = AF_CONV_AUTO);
AFAPI array convolve(const array& col_filter, const array& row_filter, const array& signal,
                     convMode mode = AF_CONV_DEFAULT);

AFAPI array convolve1(const array& signal, const array& filter, convMode mode = AF_CONV_DEFAULT,
                      convDomain domain = AF_CONV_AUTO);
AFAPI array convolve2(const array& signal, const array& filter, convMode mode = AF_CONV_DEFAULT,
                      convDomain domain = AF_CONV_AUTO);
AFAPI array convolve3(const array& signal, const array& filter, convMode mode = AF_CONV_DEFAULT,
                      convDomain domain = AF_CONV_AUTO);
AFAPI array convolve2NN(const array& signal, const array& filter, dim4 stride, dim4 padding,
                        dim4 dilation);

// As af_fft_convolve3, along the dims that both operands have.
AFAPI array fftConvolve(const array& signal, const array& filter, convMode mode = AF_CONV_DEFAULT);

AFAPI array fftConvolve1(const array& signal, const array& filter, convMode mode = AF_CONV_DEFAULT);
AFAPI array fftConvolve2(const array& signal, const array& filter, convMode mode = AF_CONV_DEFAULT);
AFAPI array fftConvolve3(const array& signal, const array& filter, convMode mode = AF_CONV_DEFAULT);

AFAPI array fir(const array& b, const array& x);
AFAPI array iir(const array& b, const array& a, const array& x);
AFAPI array medfilt(const array& in, dim_t wind_length = 3, dim_t wind_width = 3,
                    borderType edge_pad = AF_PAD_ZERO);
AFAPI array medfilt1(const array& in, dim_t wind_width = 3, borderType edge_pad = AF_PAD_ZERO);
AFAPI array medfilt2(const array& in, dim_t wind_length = 3, dim_t wind_width = 3,
                     borderType edge_pad = AF_PAD_ZERO);

AFAPI array approx1(const array& in, const array& pos, interpType method = AF_INTERP_LINEAR,
                    float off_grid = 0.0f);
AFAPI array approx1(const array& in, const array& pos, int interp_dim, double idx_start,
                    double idx_step, interpType method = AF_INTERP_LINEAR, float off_grid = 0.0f);
AFAPI array approx2(const array& in, const array& pos0, const array& pos1,
                    interpType method = AF_INTERP_LINEAR, float off_grid = 0.0f);
AFAPI array approx2(const array& in, const array& pos0, int interp_dim0, double idx_start_dim0,
                    double idx_step_dim0, const array& pos1, int interp_dim1, double idx_start_dim1,
                    double idx_step_dim1, interpType method = AF_INTERP_LINEAR,
                    float off_grid = 0.0f);

}  // namespace af
#endif
