#include "backends/cpu/libraries/blas.h"

#include <complex>

namespace kiln::cpu {
namespace {

constexpr int column_major = 102;
// The library threads a larger product by itself.
constexpr Index largest_single_threaded = Index{64} * 64 * 64;
constexpr Index work_per_task = 1 << 18;

int code_of(MatrixForm form) { return 111 + static_cast<int>(form); }

// CBLAS takes real factors by value and complex ones by address.
template <class Factor>
void multiply_one(const BlasLibrary& blas, const Gemm& gemm, Index batch, Factor one, Factor zero) {
  const auto start = [&](const Gemm::Matrix& matrix) {
    return matrix.address.pointer() + batch * matrix.batch_stride * size_of(gemm.type);
  };
  const auto [lhs, rhs, out] = std::tuple(gemm.lhs, gemm.rhs, gemm.out);
  if (gemm.columns == 1 && rhs.form != MatrixForm::adjoint) {
    const bool is_plain = lhs.form == MatrixForm::plain;
    const Index step = rhs.form == MatrixForm::plain ? 1 : rhs.leading;
    // Some releases multiply what the output held by zero, which keeps a NaN.
    std::fill_n(start(out), gemm.rows * size_of(gemm.type), std::byte{0});
    using Gemv =
        void(int, int, int, int, Factor, const void*, int, const void*, int, Factor, void*, int);
    return blas.gemv.as<Gemv>(gemm.type)(column_major, code_of(lhs.form),
                                         is_plain ? gemm.rows : gemm.depth,
                                         is_plain ? gemm.depth : gemm.rows, one, start(lhs),
                                         lhs.leading, start(rhs), step, zero, start(out), 1);
  }
  using Function = void(int, int, int, int, int, int, Factor, const void*, int, const void*, int,
                        Factor, void*, int);
  blas.gemm.as<Function>(gemm.type)(column_major, code_of(lhs.form), code_of(rhs.form), gemm.rows,
                                    gemm.columns, gemm.depth, one, start(lhs), lhs.leading,
                                    start(rhs), rhs.leading, zero, start(out), out.leading);
}

template <class Real>
void multiply_as(const BlasLibrary& blas, const Gemm& gemm, Index batch) {
  if (!is_complex(gemm.type)) return multiply_one<Real>(blas, gemm, batch, 1, 0);
  const std::complex<Real> one = 1;
  const std::complex<Real> zero = 0;
  multiply_one<const void*>(blas, gemm, batch, &one, &zero);
}

}  // namespace

bool multiply_with(const BlasLibrary& blas, const Gemm& gemm) {
  if (!gemm.is_plain() || !gemm.fits_in_32_bits()) return false;
  const Index work = gemm.rows * gemm.columns * gemm.depth;
  const Index grain = work > largest_single_threaded ? gemm.batches : work_per_task / (work + 1000);
  blas.run_batches(gemm.batches, grain, [&](Index batch) {
    (is_double(gemm.type) ? multiply_as<double> : multiply_as<float>)(blas, gemm, batch);
  });
  return true;
}

}  // namespace kiln::cpu
