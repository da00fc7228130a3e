// The toolkit's vendor libraries, on one GPU's stream. Each is opened at first use, from the
// compiler's own installation if it can be. The stream's context must be current for every call.
#pragma once

#include "backends/cuda/compiler.h"
#include "backends/cuda/cudnn_library.h"
#include "backends/cuda/library_imports.h"
#include "backends/cuda/toolkit.h"
#include "base/scalar.h"
#include "runtime/fft_plans.h"
#include "runtime/vendor_library.h"

namespace kiln::cuda {

// Each function gives false if its library is missing or cannot take the work.
class Libraries {
 public:
  Libraries(Device& device, void* stream, const Compiler& compiler)
      : device_(device),
        stream_(stream),
        toolkit_(compiler.version()),
        compiler_path_(compiler.path()) {}

  void open_all() const {
    open<Cublas>();
    open<Cusolver>();
    open<Cufft>();
    open<Cusparse>();
    network_library();
  }

  bool has_blas();
  bool multiply(const Gemm& gemm, bool allows_tf32);
  bool has_solver();
  bool factorize(const Algebra& work);
  bool transform(const Fft& fft);
  bool multiply(const SparseProduct& product);
  bool correlate(const Correlation& work);

 private:
  struct FftPlan;

  template <class Imports>
  const Imports* open() const {
    static const auto* const imports = [&] {
      const int major = toolkit_ / 1000;
      LibraryRequest request =
          toolkit_request(Imports::name, {Imports::file_for(toolkit_)},
                          text("Install {} for CUDA {}", Imports::name, major));
      request.near = folders_beside(compiler_path_);
      request.patience = 3;
      return open_vendor_library<Imports>(Imports::work, request);
    }();
    return imports;
  }

  // Null if the library is missing. The mutex is held.
  template <class Imports>
  const Imports* start(void*& handle) {
    const auto* imports = open<Imports>();
    if (imports != nullptr) start(*imports, handle);
    return imports;
  }

  template <class Imports>
  void start(const Imports& imports, void*& handle) {
    if (handle != nullptr) return;
    device_.pool().trim();  // It takes its memory from the driver.
    void* made = nullptr;
    call(imports.create, &made);
    call(imports.set_stream, made, stream_);
    handle = made;
  }

  template <class Function, class... Arguments>
  void call(const Function& function, Arguments... arguments) const {
    if (const int status = function(arguments...))
      fail(Error::driver, "{} gave status {} on {}", function.name(), status, device_);
  }

  const Cublas* blas() { return start<Cublas>(blas_); }
  const Cusolver* solver() { return start<Cusolver>(solver_); }
  const Cudnn* network_library() const;
  void factorize_one(const Algebra& work, Index batch);
  std::shared_ptr<FftPlan> make_plan(const Cufft& cufft, const Fft& fft) const;

  Device& device_;
  void* stream_;
  int toolkit_;
  std::string compiler_path_;
  std::mutex mutex_;
  std::atomic<bool> has_blas_ = false;
  void* blas_ = nullptr;
  void* solver_ = nullptr;
  void* sparse_ = nullptr;
  void* network_ = nullptr;
  FftPlans<FftPlan> fft_plans_;
};

// One and zero, which serve as real or as complex numbers.
struct Factors {
  explicit Factors(DType type) : one{encode(1, is_double(type) ? DType::f64 : DType::f32), 0} {}

  alignas(16) std::array<uint64_t, 2> one;
  alignas(16) std::array<uint64_t, 2> zero{};
};

}  // namespace kiln::cuda
