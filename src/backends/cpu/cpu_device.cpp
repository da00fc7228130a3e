#include "backends/cpu/cpu_device.h"

#include "backends/cpu/backlog.h"
#include "backends/cpu/libraries/attention.h"
#include "backends/cpu/libraries/blas.h"
#include "backends/cpu/libraries/fft.h"
#include "backends/cpu/libraries/fftw.h"
#include "backends/cpu/libraries/gemm_slices.h"
#include "backends/cpu/libraries/lapack.h"
#include "backends/cpu/libraries/loops.h"
#include "backends/cpu/libraries/matrix_vector.h"
#include "backends/cpu/libraries/product.h"
#include "backends/cpu/libraries/sort.h"
#include "backends/cpu/llvm/llvm.h"
#include "backends/cpu/tiers.h"
#include "platform/exit.h"
#include "platform/settings.h"
#include "platform/system.h"
#include "runtime/host_threads.h"

namespace kiln::cpu {
namespace {

DeviceInfo host_info() {
  return {.backend = Backend::cpu,
          .name = processor_name(),
          .toolkit = text("{} thread{}", thread_count(), thread_count() > 1 ? "s" : ""),
          .architecture = routines().name,
          .target = {.kind = settings().gpu_schedules ? TargetKind::gpu : TargetKind::cpu,
                     .is_host = true,
                     .groups_may_wait = settings().gpu_schedules,
                     .runs_in_step = true,
                     .has_matrix_units = settings().gpu_schedules,
                     .shared_bytes = 1 << 20,
                     .compute_units = thread_count(),
                     .cache_bytes =
                         settings().cache_bytes > 0 ? settings().cache_bytes : core_cache_bytes(),
                     .memory = usable_memory(),
                     .largest_allocation = usable_memory()}};
}

// With AVX2, Kiln's own product is as fast, and shares the threads of the kernels around it. Its
// vectors lie along the rows, so it needs enough of those.
bool suits_blas(const Gemm& gemm) {
  constexpr Index least_rows = 8;
  return gemm.is_plain() &&
         (is_complex(gemm.type) || routines().vector_bytes < 32 || gemm.rows < least_rows);
}

bool multiply_by_blas(const Gemm& gemm) {
  const ExitDelayed exit;
  return !exit.is_too_late() && blas_library() != nullptr && multiply_with(*blas_library(), gemm);
}

class CpuDevice final : public Device {
 public:
  CpuDevice() : Device(host_info()) {}

  void submit_all() override { backlog_.drain(); }
  EventRef mark(NativeQueue /*queue*/) override {
    catch_up();
    return nullptr;
  }

  const Routines* host_routines() const override { return &routines(); }

  void open_vendor_libraries() override {
    blas_library();
    open_fftw();
    open_highway();
    llvm::Llvm::open();
  }

 private:
  void* allocate(Space /*space*/, size_t bytes) override {
    // The system may promise more than it has, and kill the process that uses it.
    const MemoryUse use = pool().free_lists().use();
    const bool fits =
        bytes <= target().memory && use.bytes_in_use + use.bytes_cached + bytes <= capacity_;
    return fits ? allocate_host_memory(bytes) : nullptr;
  }
  void release(Space /*space*/, void* memory) noexcept override {
    try {
      catch_up();
      free_host_memory(memory);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it can only be lost.
    }
  }
  void move(const kiln::Transfer& transfer, NativeQueue /*queue*/) override {
    catch_up();
    copy_in_parallel(transfer.to.pointer(), transfer.from.pointer(), transfer.bytes);
  }
  void finish(NativeQueue /*queue*/) override { catch_up(); }

  std::unique_ptr<Program> compile(const ir::Kernel& kernel) override {
    return std::make_unique<TieredProgram>(kernel);
  }

  void run(const Launch& launch) override {
    if (launch.footprint != nullptr && exposures == 0 && may_defer() && backlog_.add(launch))
      return;
    catch_up();
    const auto work = [&] { static_cast<const TieredProgram&>(launch.program).run(launch); };
    launch.timer != nullptr ? run_timed(nullptr, *launch.timer, work) : work();
  }

  // With the GPU's schedules it does without vendor library calls, so that the portable ones are
  // tested.
  bool uses_libraries() const { return target().kind == TargetKind::cpu; }

  bool run(const Gemm& gemm) override {
    if (!uses_libraries() || !(gemm.is_plain() || has_product_loops(gemm))) return false;
    return multiply_by_vector(gemm) || multiply_in_slices(gemm, [](const Gemm& slice) {
             return (suits_blas(slice) && multiply_by_blas(slice)) || multiply_matrices(slice);
           });
  }
  bool run(const Attention& work) override {
    if (uses_libraries()) attend(work);
    return uses_libraries();
  }
  bool run(const Fft& fft) override { return uses_libraries() && transform_by_axes(fft); }

  bool run(const Sort& sort) override {
    if (uses_libraries()) sort_lines(*this, sort);
    return uses_libraries();
  }
  bool run(const SparseProduct& product) override {
    if (uses_libraries()) multiply_sparse(product);
    return uses_libraries();
  }
  bool run(const Recurrence& recurrence) override {
    if (uses_libraries()) run_recurrence(recurrence);
    return uses_libraries();
  }
  bool run(const Algebra& work) override {
    factorize(work);
    return true;
  }

  const size_t capacity_ = target().memory + swap_space();
  Backlog backlog_{has_backlog_, target().cache_bytes};
};

}  // namespace

Devices open_devices(std::vector<std::string>& /*skipped*/) {
  Devices devices;
  devices.push_back(std::make_unique<CpuDevice>());
  return devices;
}

}  // namespace kiln::cpu
