#include "device/cpu/blas.h"

#include <complex>
#include <limits>

#include "base/library.h"
#include "device/cpu/threads.h"

namespace kiln::cpu {
namespace {

// CBLAS takes real factors by value and complex ones by address.
template <class Factor>
using GemmFunction = void(int layout, int lhs_form, int rhs_form, int rows, int columns, int depth,
                          Factor alpha, const void* lhs, int lhs_leading, const void* rhs,
                          int rhs_leading, Factor beta, void* out, int out_leading);

struct Blas {
  GemmFunction<float>* f32;
  GemmFunction<double>* f64;
  GemmFunction<const void*>* c32;
  GemmFunction<const void*>* c64;
};

const Blas* open_blas() {
  const auto library = Library::find("OpenBLAS", {"libopenblas.so.0", "libopenblas.so"});
  if (!library) return nullptr;
  Blas blas{};
  library->bind_optional(blas.f32, "cblas_sgemm");
  library->bind_optional(blas.f64, "cblas_dgemm");
  library->bind_optional(blas.c32, "cblas_cgemm");
  library->bind_optional(blas.c64, "cblas_zgemm");
  if (!blas.f32 || !blas.f64 || !blas.c32 || !blas.c64) return nullptr;
  int (*get_threads)() = nullptr;
  void (*set_threads)(int) = nullptr;
  library->bind_optional(get_threads, "openblas_get_num_threads");
  library->bind_optional(set_threads, "openblas_set_num_threads");
  if (get_threads && set_threads && get_threads() > thread_count()) set_threads(thread_count());
  return new Blas(blas);
}

template <class Factor>
void call(GemmFunction<Factor>* function, const Gemm& gemm, Factor one, Factor zero) {
  constexpr int column_major = 102;
  constexpr int no_transpose = 111;  // Followed by transpose and conjugate transpose.
  for (Index batch = 0; batch < gemm.batches; ++batch) {
    const auto start = [&](const Gemm::Matrix& matrix) {
      return static_cast<char*>(matrix.address.memory) + matrix.address.offset +
             batch * matrix.batch_stride * size_of(gemm.type);
    };
    function(column_major, no_transpose + static_cast<int>(gemm.lhs.form),
             no_transpose + static_cast<int>(gemm.rhs.form), static_cast<int>(gemm.rows),
             static_cast<int>(gemm.columns), static_cast<int>(gemm.depth), one, start(gemm.lhs),
             static_cast<int>(gemm.lhs.leading), start(gemm.rhs),
             static_cast<int>(gemm.rhs.leading), zero, start(gemm.out),
             static_cast<int>(gemm.out.leading));
  }
}

template <class Real>
void call_complex(GemmFunction<const void*>* function, const Gemm& gemm) {
  const std::complex<Real> one = 1;
  const std::complex<Real> zero = 0;
  call<const void*>(function, gemm, &one, &zero);
}

}  // namespace

bool multiply_with_blas(const Gemm& gemm) {
  static const Blas* const blas = open_blas();
  const Index largest =
      std::max({gemm.rows, gemm.columns, gemm.depth, gemm.lhs.leading, gemm.rhs.leading});
  if (blas == nullptr || largest > std::numeric_limits<int>::max()) return false;
  switch (gemm.type) {
    case DType::f32: call(blas->f32, gemm, 1.0F, 0.0F); return true;
    case DType::f64: call(blas->f64, gemm, 1.0, 0.0); return true;
    case DType::c32: call_complex<float>(blas->c32, gemm); return true;
    case DType::c64: call_complex<double>(blas->c64, gemm); return true;
    default: return false;
  }
}

}  // namespace kiln::cpu
