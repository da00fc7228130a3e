#include "api/cpp/calls.h"

namespace af {
namespace {

using namespace calls;

// The elements in one transform. The sizes count only if all are positive.
double size_of(const array& in, unsigned rank, const dim4& sizes = dim4()) {
  double own = 1;
  double wanted = 1;
  for (unsigned dim = 0; dim < rank; ++dim) {
    own *= static_cast<double>(in.dims(dim));
    wanted *= sizes[dim] > 0 ? static_cast<double>(sizes[dim]) : 0;
  }
  return wanted > 0 ? wanted : own;
}

}  // namespace

array fft(const array& in, dim_t odim0) { return fftNorm(in, 1, odim0); }
array ifft(const array& in, dim_t odim0) {
  return ifftNorm(in, 1 / size_of(in, 1, dim4(odim0)), odim0);
}
array fftNorm(const array& in, double norm_factor, dim_t odim0) {
  return make(af_fft, in, norm_factor, odim0);
}
array ifftNorm(const array& in, double norm_factor, dim_t odim0) {
  return make(af_ifft, in, norm_factor, odim0);
}
void fftInPlace(array& in, double norm_factor) { call(af_fft_inplace, in, norm_factor); }
void ifftInPlace(array& in, double norm_factor) {
  call(af_ifft_inplace, in, norm_factor / size_of(in, 1));
}

array fft2(const array& in, dim_t odim0, dim_t odim1) { return fft2Norm(in, 1, odim0, odim1); }
array ifft2(const array& in, dim_t odim0, dim_t odim1) {
  return ifft2Norm(in, 1 / size_of(in, 2, dim4(odim0, odim1)), odim0, odim1);
}
array fft2Norm(const array& in, double norm_factor, dim_t odim0, dim_t odim1) {
  return make(af_fft2, in, norm_factor, odim0, odim1);
}
array ifft2Norm(const array& in, double norm_factor, dim_t odim0, dim_t odim1) {
  return make(af_ifft2, in, norm_factor, odim0, odim1);
}
void fft2InPlace(array& in, double norm_factor) { call(af_fft2_inplace, in, norm_factor); }
void ifft2InPlace(array& in, double norm_factor) {
  call(af_ifft2_inplace, in, norm_factor / size_of(in, 2));
}

array fft3(const array& in, dim_t odim0, dim_t odim1, dim_t odim2) {
  return fft3Norm(in, 1, odim0, odim1, odim2);
}
array ifft3(const array& in, dim_t odim0, dim_t odim1, dim_t odim2) {
  return ifft3Norm(in, 1 / size_of(in, 3, dim4(odim0, odim1, odim2)), odim0, odim1, odim2);
}
array fft3Norm(const array& in, double norm_factor, dim_t odim0, dim_t odim1, dim_t odim2) {
  return make(af_fft3, in, norm_factor, odim0, odim1, odim2);
}
array ifft3Norm(const array& in, double norm_factor, dim_t odim0, dim_t odim1, dim_t odim2) {
  return make(af_ifft3, in, norm_factor, odim0, odim1, odim2);
}
void fft3InPlace(array& in, double norm_factor) { call(af_fft3_inplace, in, norm_factor); }
void ifft3InPlace(array& in, double norm_factor) {
  call(af_ifft3_inplace, in, norm_factor / size_of(in, 3));
}

// NOLINTBEGIN(performance-unnecessary-value-param): the signatures are part of the ABI.
array dft(const array& in, double norm_factor, dim4 outDims) {
  if (in.numdims() <= 1) return fftNorm(in, norm_factor, outDims[0]);
  if (in.numdims() == 2) return fft2Norm(in, norm_factor, outDims[0], outDims[1]);
  return fft3Norm(in, norm_factor, outDims[0], outDims[1], outDims[2]);
}
array dft(const array& in, dim4 outDims) { return dft(in, 1, outDims); }
array dft(const array& in) { return dft(in, 1, dim4()); }
array idft(const array& in, double norm_factor, dim4 outDims) {
  if (in.numdims() <= 1) return ifftNorm(in, norm_factor, outDims[0]);
  if (in.numdims() == 2) return ifft2Norm(in, norm_factor, outDims[0], outDims[1]);
  return ifft3Norm(in, norm_factor, outDims[0], outDims[1], outDims[2]);
}
array idft(const array& in, dim4 outDims) { return idft(in, 1, outDims); }
array idft(const array& in) { return idft(in, 1, dim4()); }
// NOLINTEND(performance-unnecessary-value-param)

template <int rank>
array fftR2C(const array& in, const dim4& dims, double norm_factor) {
  const double factor = norm_factor == 0 ? 1 : norm_factor;
  if (rank == 1) return make(af_fft_r2c, in, factor, dims[0]);
  if (rank == 2) return make(af_fft2_r2c, in, factor, dims[0], dims[1]);
  return make(af_fft3_r2c, in, factor, dims[0], dims[1], dims[2]);
}
template <int rank>
array fftR2C(const array& in, double norm_factor) {
  return fftR2C<rank>(in, dim4(), norm_factor);
}

template <int rank>
array fftC2R(const array& in, bool is_odd, double norm_factor) {
  dim4 whole = in.dims();
  whole[0] = 2 * (whole[0] - 1) + (is_odd ? 1 : 0);
  return make(rank == 1   ? af_fft_c2r
              : rank == 2 ? af_fft2_c2r
                          : af_fft3_c2r,
              in, norm_factor == 0 ? 1 / size_of(in, rank, whole) : norm_factor, is_odd);
}

#define INSTANTIATE(rank)                                         \
  template array fftR2C<rank>(const array&, const dim4&, double); \
  template array fftR2C<rank>(const array&, double);              \
  template array fftC2R<rank>(const array&, bool, double);
INSTANTIATE(1)
INSTANTIATE(2)
INSTANTIATE(3)

void setFFTPlanCacheSize(size_t cacheSize) { call(af_set_fft_plan_cache_size, cacheSize); }

#undef INSTANTIATE

}  // namespace af
