#include "backends/cuda/libraries.h"

namespace kiln::cuda {

bool Libraries::has_blas() {
  // A product on another thread may be holding the mutex.
  if (has_blas_) return true;
  const std::lock_guard lock(mutex_);
  return has_blas_ = blas() != nullptr;
}

bool Libraries::multiply(const Gemm& gemm, bool allows_tf32) {
  const std::lock_guard lock(mutex_);
  const Cublas* cublas = gemm.fits_in_32_bits() ? blas() : nullptr;
  if (cublas == nullptr) return false;
  const Factors factors(gemm.type);
  const int type = data_type(gemm.type);
  const bool is_rounded = allows_tf32 && gemm.is_plain();
  const int precision = is_double(gemm.type) ? Cublas::compute_f64
                        : is_rounded         ? Cublas::compute_tf32
                                             : Cublas::compute_f32;
  const auto [lhs, rhs, out] = std::tuple(gemm.lhs, gemm.rhs, gemm.out);
  call(cublas->set_math_mode, blas_, Cublas::full_precision_sums);
  call(cublas->gemm, blas_, static_cast<int>(lhs.form), static_cast<int>(rhs.form), gemm.rows,
       gemm.columns, gemm.depth, factors.one.data(), lhs.address.pointer(), type, lhs.leading,
       lhs.batch_stride, rhs.address.pointer(), type, rhs.leading, rhs.batch_stride,
       factors.zero.data(), out.address.pointer(), data_type(gemm.result_type), out.leading,
       out.batch_stride, gemm.batches, precision, Cublas::default_algorithm);
  return true;
}

}  // namespace kiln::cuda
