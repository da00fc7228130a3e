#include "backends/opencl/blas.h"

#include <clblast_c.h>

#include "platform/exit.h"
#include "platform/native.h"
#include "runtime/vendor_library.h"

namespace kiln::opencl {
namespace {

// CLBlast compiles for seconds in each process, which a smaller product would never win back.
constexpr double least_work = 512.0 * 512 * 512;
constexpr Index shortest_side = 64;

struct Clblast {
  Library library;
  KILN_IMPORT(CLBlastSgemmStridedBatched);
  KILN_IMPORT(CLBlastDgemmStridedBatched);
  KILN_IMPORT(CLBlastCgemmStridedBatched);
  KILN_IMPORT(CLBlastZgemmStridedBatched);
};

template <class Function, class Number>
CLBlastStatusCode call(Function* function, const Gemm& gemm, Number one, cl_command_queue queue) {
  const auto form = [](const Gemm::Matrix& matrix) {
    return static_cast<CLBlastTranspose>(CLBlastTransposeNo + static_cast<int>(matrix.form));
  };
  const auto buffer = [](const Gemm::Matrix& matrix) {
    return static_cast<cl_mem>(matrix.address.memory);
  };
  const auto offset = [&](const Gemm::Matrix& matrix) {
    return matrix.address.offset / size_of(gemm.type);
  };
  const auto [lhs, rhs, out] = std::tuple(gemm.lhs, gemm.rhs, gemm.out);
  return function(CLBlastLayoutColMajor, form(lhs), form(rhs), gemm.rows, gemm.columns, gemm.depth,
                  one, buffer(lhs), offset(lhs), lhs.leading, lhs.batch_stride, buffer(rhs),
                  offset(rhs), rhs.leading, rhs.batch_stride, Number{}, buffer(out), offset(out),
                  out.leading, out.batch_stride, gemm.batches, &queue, nullptr);
}

const Clblast* library() {
  static const auto* const clblast = [] {
    const auto* opened = open_vendor_library<Clblast>(
        "large matrix products on OpenCL",
        {.purpose = "CLBlast",
         .files = {is_windows ? "clblast.dll" : "libclblast.so.1"},
         .remedy = is_windows ? "Put its folder on PATH" : "Install libclblast1"});
    precede_exit_handlers();
    return opened;
  }();
  return clblast;
}

}  // namespace

void open_clblast() { library(); }

bool multiply_with_clblast(const Gemm& gemm, cl_command_queue queue) {
  constexpr Index most_batches = 65535;
  const double work = static_cast<double>(gemm.rows) * gemm.columns * gemm.depth * gemm.batches;
  const auto reach = [&](const Gemm::Matrix& matrix) {
    return matrix.address.offset / size_of(gemm.type) + matrix.batch_stride * gemm.batches +
           matrix.leading * std::max({gemm.rows, gemm.columns, gemm.depth});
  };
  // Its kernels count in 32 bits, and it would add halves in half precision.
  if (work < least_work || std::min({gemm.rows, gemm.columns, gemm.depth}) < shortest_side ||
      gemm.batches > most_batches || !gemm.is_plain() ||
      std::max({reach(gemm.lhs), reach(gemm.rhs), reach(gemm.out)}) > INT32_MAX / 2) {
    return false;
  }
  const ExitDelayed exit;
  const Clblast* clblast = exit.is_too_late() ? nullptr : library();
  if (clblast == nullptr) return false;
  const CLBlastStatusCode status =
      gemm.type == DType::f32   ? call(clblast->CLBlastSgemmStridedBatched, gemm, 1.0F, queue)
      : gemm.type == DType::f64 ? call(clblast->CLBlastDgemmStridedBatched, gemm, 1.0, queue)
      : gemm.type == DType::c32
          ? call(clblast->CLBlastCgemmStridedBatched, gemm, cl_float2{{1, 0}}, queue)
          : call(clblast->CLBlastZgemmStridedBatched, gemm, cl_double2{{1, 0}}, queue);
  // It refuses devices whose limits its kernels exceed, and Kiln's own kernel fits any.
  return status == CLBlastSuccess;
}

}  // namespace kiln::opencl
