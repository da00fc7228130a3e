// OpenBLAS or MKL, whichever is found first. It serves products and factorisations.
#pragma once

#include <array>
#include <mutex>

#include "base/dtype.h"
#include "base/shape.h"
#include "loader/library.h"
#include "platform/native.h"

namespace kiln::cpu {

inline constexpr std::array mkl_files =
    is_windows ? std::array{"mkl_rt.3.dll", "mkl_rt.2.dll", "mkl_rt.1.dll"}
               : std::array{"libmkl_rt.so.3", "libmkl_rt.so.2", "libmkl_rt.so.1"};

// A routine in its four types. `lapack_name` explains the pattern.
class ByType {
 public:
  ByType(const Library& library, const char* pattern);

  template <class Function>
  Function* as(DType type) const {
    return reinterpret_cast<Function*>(functions_.at(static_cast<int>(type)));
  }

 private:
  std::array<void (*)(), 4> functions_{};
};

struct BlasLibrary {
  // Fails if it lacks a routine, or its integers are not of 32 bits.
  explicit BlasLibrary(const Library& opened);

  // Every use of a routine is in such a `body`. Threads take about `grain` batches at a time.
  void run_batches(Index count, Index grain, const std::function<void(Index)>& body) const;
  std::string release() const;

  Library library;
  ByType gemm{library, "cblas_{0}gemm"};
  ByType gemv{library, "cblas_{0}gemv"};
  ByType trsm{library, "{0}trsm_"};
  ByType getrf{library, "{0}getrf_"};
  ByType potrf{library, "{0}potrf_"};
  ByType geqrf{library, "{0}geqrf_"};
  ByType form_q{library, "{0}{1}gqr_"};
  ByType apply_q{library, "{0}{1}mqr_"};
  ByType gesdd{library, "{0}gesdd_"};
  ByType symmetric_eigen{library, "{0}{2}evd_"};
  ByType geev{library, "{0}geev_"};

 private:
  // OpenBLAS's build without threads has no locks either, and its calls share their buffers.
  bool is_serial_ = false;
  mutable std::mutex turn_;
};

// Null, after one line that says so, if there is none.
const BlasLibrary* blas_library();

}  // namespace kiln::cpu
