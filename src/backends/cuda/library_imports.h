// The parts of the toolkit's maths libraries that Kiln calls. Every one is in toolkits 11, 12
// and 13. Tests hold them to the real headers, and look for them in the real libraries.
#pragma once

#include "backends/cuda/imports.h"
#include "backends/cuda/toolkit.h"
#include "base/text.h"
#include "runtime/library_call.h"

namespace kiln::cuda {

// A cudaDataType.
constexpr int data_type(DType type) {
  switch (type) {
    case DType::f16: return 2;
    case DType::s8: return 3;
    case DType::s32: return 10;
    case DType::bf16: return 14;
    default: return (is_complex(type) ? 4 : 0) + (is_double(type) ? 1 : 0);
  }
}

// A function in its four types. `lapack_name` explains the pattern.
template <class Signature>
class ByType {
 public:
  ByType(const Library* library, const char* pattern) {
    for (int type = 0; type < 4; ++type)
      imports_.emplace_back(library, lapack_name(pattern, static_cast<DType>(type), "SCDZ"));
  }
  const Import<Signature>& operator[](DType type) const {
    return imports_.at(static_cast<int>(type));
  }

 private:
  std::vector<Import<Signature>> imports_;
};

// Each library has such a function, whose properties 0 to 2 are the parts of its version.
inline std::string release_from(const Library& library, const char* function) {
  auto* property = library.optional_function<int(int, int*)>(function);
  std::array<int, 3> parts{};
  for (int part = 0; part < 3; ++part) {
    if (property == nullptr || property(part, &parts[part]) != 0) return "";
  }
  return joined(parts, ".");
}

struct Cublas {
  static constexpr const char* name = "cuBLAS";
  static constexpr const char* work = "matrix products on CUDA";
  static std::string file_for(int toolkit) { return library_file("cublas", toolkit / 1000); }
  static constexpr int compute_f32 = 68, compute_f64 = 70, compute_tf32 = 77;
  static constexpr int default_algorithm = -1;
  static constexpr int lower = 0, upper = 1, left = 0;
  static constexpr int plain = 0, transposed = 1, adjoint = 2;
  // Otherwise it may add up partial results in f16.
  static constexpr int full_precision_sums = 16;

  std::string release() const { return release_from(*from, "cublasGetProperty"); }

  const Library* from;  // Only while it is being opened.
  Import<int(void**)> create{from, "cublasCreate_v2"};
  Import<int(void*, void*)> set_stream{from, "cublasSetStream_v2"};
  Import<int(void*, int)> set_math_mode{from, "cublasSetMathMode"};
  Import<int(void*, int, int, int, int, int, const void*, const void*, int, int, long long,
             const void*, int, int, long long, const void*, void*, int, int, long long, int, int,
             int)>
      gemm{from, "cublasGemmStridedBatchedEx"};
  ByType<int(void*, int, int, int, int, int, int, const void*, const void*, int, void*, int)> trsm{
      from, "cublas{0}trsm_v2"};
};

struct Cusolver {
  static constexpr const char* name = "cuSOLVER";
  static constexpr const char* work = "factorisations on CUDA";
  static std::string file_for(int toolkit) {
    return library_file("cusolver", toolkit < 11010 ? 10 : std::max(toolkit / 1000 - 1, 11));
  }

  std::string release() const { return release_from(*from, "cusolverGetProperty"); }

  const Library* from;  // Only while it is being opened.
  Import<int(void**)> create{from, "cusolverDnCreate"};
  Import<int(void*, void*)> set_stream{from, "cusolverDnSetStream"};
  ByType<int(void*, int, int, void*, int, int*)> lu_room{from, "cusolverDn{0}getrf_bufferSize"};
  ByType<int(void*, int, int, void*, int, void*, int*, int*)> lu{from, "cusolverDn{0}getrf"};
  ByType<int(void*, int, int, void*, int, int*)> cholesky_room{from,
                                                               "cusolverDn{0}potrf_bufferSize"};
  ByType<int(void*, int, int, void*, int, void*, int, int*)> cholesky{from, "cusolverDn{0}potrf"};
  ByType<int(void*, int, int, void*, int, int*)> qr_room{from, "cusolverDn{0}geqrf_bufferSize"};
  ByType<int(void*, int, int, void*, int, void*, void*, int, int*)> qr{from, "cusolverDn{0}geqrf"};
  ByType<int(void*, int, int, int, void*, int, void*, int*)> form_q_room{
      from, "cusolverDn{0}{1}gqr_bufferSize"};
  ByType<int(void*, int, int, int, void*, int, void*, void*, int, int*)> form_q{
      from, "cusolverDn{0}{1}gqr"};
  ByType<int(void*, int, int, int, int, int, void*, int, void*, void*, int, int*)> apply_q_room{
      from, "cusolverDn{0}{1}mqr_bufferSize"};
  ByType<int(void*, int, int, int, int, int, void*, int, void*, void*, int, void*, int, int*)>
      apply_q{from, "cusolverDn{0}{1}mqr"};
  ByType<int(void*, int, int, int*)> svd_room{from, "cusolverDn{0}gesvd_bufferSize"};
  ByType<int(void*, signed char, signed char, int, int, void*, int, double*, void*, int, void*, int,
             void*, int, double*, int*)>
      svd{from, "cusolverDn{0}gesvd"};
  ByType<int(void*, int, int, int, void*, int, double*, int*)> eigen_room{
      from, "cusolverDn{0}{2}evd_bufferSize"};
  ByType<int(void*, int, int, int, void*, int, double*, void*, int, int*)> eigen{
      from, "cusolverDn{0}{2}evd"};
};

struct Cufft {
  static constexpr const char* name = "cuFFT";
  static constexpr const char* work = "FFTs on CUDA";
  static std::string file_for(int toolkit) { return library_file("cufft", toolkit / 1000 - 1); }
  // By Fft::Kind, for single precision.
  static constexpr std::array kinds = {0x29, 0x29, 0x2a, 0x2c};
  static constexpr int double_precision = 0x40;

  std::string release() const { return release_from(*from, "cufftGetProperty"); }

  const Library* from;  // Only while it is being opened.
  Import<int(int*)> create{from, "cufftCreate"};
  Import<int(int)> destroy{from, "cufftDestroy"};
  Import<int(int, void*)> set_stream{from, "cufftSetStream"};
  Import<int(int, int)> set_allocation{from, "cufftSetAutoAllocation"};
  Import<int(int, void*)> set_room{from, "cufftSetWorkArea"};
  Import<int(int, int, long long*, long long*, long long, long long, long long*, long long,
             long long, int, long long, size_t*)>
      plan{from, "cufftMakePlanMany64"};
  Import<int(int, void*, void*, int)> execute{from, "cufftXtExec"};
};

struct Cusparse {
  static constexpr const char* name = "cuSPARSE";
  static constexpr const char* work = "sparse products on CUDA";
  static std::string file_for(int toolkit) {
    return library_file("cusparse", std::min(toolkit / 1000, 12));
  }
  static constexpr int index_s32 = 2, column_major = 1;
  static constexpr int default_algorithm = 0, repeatable_algorithm = 3;

  std::string release() const { return release_from(*from, "cusparseGetProperty"); }

  const Library* from;  // Only while it is being opened.
  Import<int(void**)> create{from, "cusparseCreate"};
  Import<int(void*, void*)> set_stream{from, "cusparseSetStream"};
  Import<int(void**, int64_t, int64_t, int64_t, void*, void*, void*, int, int, int, int)>
      describe_csr{from, "cusparseCreateCsr"};
  Import<int(void**, int64_t, void*, int)> describe_vector{from, "cusparseCreateDnVec"};
  Import<int(void**, int64_t, int64_t, int64_t, void*, int, int)> describe_matrix{
      from, "cusparseCreateDnMat"};
  Import<int(void*)> destroy_csr{from, "cusparseDestroySpMat"};
  Import<int(void*)> destroy_vector{from, "cusparseDestroyDnVec"};
  Import<int(void*)> destroy_matrix{from, "cusparseDestroyDnMat"};
  Import<int(void*, int, const void*, void*, void*, const void*, void*, int, int, size_t*)>
      vector_room{from, "cusparseSpMV_bufferSize"};
  Import<int(void*, int, const void*, void*, void*, const void*, void*, int, int, void*)>
      times_vector{from, "cusparseSpMV"};
  Import<int(void*, int, int, const void*, void*, void*, const void*, void*, int, int, size_t*)>
      matrix_room{from, "cusparseSpMM_bufferSize"};
  Import<int(void*, int, int, const void*, void*, void*, const void*, void*, int, int, void*)>
      times_matrix{from, "cusparseSpMM"};
};

}  // namespace kiln::cuda
