#include "device/cpu/cpu_device.h"

#include "base/exit.h"
#include "base/settings.h"
#include "base/system.h"
#include "device/cpu/blas.h"
#include "device/cpu/compiled/llvm.h"
#include "device/cpu/fft.h"
#include "device/cpu/gemm_slices.h"
#include "device/cpu/lapack.h"
#include "device/cpu/loops.h"
#include "device/cpu/sort.h"
#include "device/cpu/threads.h"
#include "device/cpu/tiers.h"

namespace kiln::cpu {
namespace {

DeviceInfo host_info() {
  return {.backend = Backend::cpu,
          .style = settings().gpu_schedules ? Style::threads : Style::blocks,
          .name = processor_name(),
          .toolkit = text("{} thread{}", thread_count(), thread_count() > 1 ? "s" : ""),
          .architecture = routines().name,
          .memory = usable_memory(),
          .groups_may_wait = settings().gpu_schedules,
          .runs_in_step = true,
          .shared_bytes = 1 << 20,
          .compute_units = thread_count(),
          .largest_allocation = usable_memory()};
}

class CpuDevice final : public Device {
 public:
  CpuDevice() : Device(host_info()) {}

  void upload(Address to, const void* from, size_t bytes) override {
    copy_in_parallel(to.pointer(), from, bytes);
  }
  void download(void* to, Address from, size_t bytes) override {
    copy_in_parallel(to, from.pointer(), bytes);
  }
  void copy(Address to, Address from, size_t bytes) override {
    copy_in_parallel(to.pointer(), from.pointer(), bytes);
  }
  // Launches finish before they return.
  void wait() override {}
  std::unique_ptr<Event> mark() override { return nullptr; }

  void open_tuned_libraries() override {
    blas_library();
    open_fftw();
    open_highway();
    compiled::Llvm::open();
  }

 private:
  void* allocate(Space /*space*/, size_t bytes) override {
    // The system may promise more than it has, and kill the process that uses it.
    const MemoryUse use = pool().free_lists().use();
    const bool fits =
        bytes <= info().memory && use.bytes_in_use + use.bytes_cached + bytes <= capacity_;
    return fits ? allocate_host_memory(bytes) : nullptr;
  }
  void release(Space /*space*/, void* memory) noexcept override { free_host_memory(memory); }

  std::unique_ptr<Program> compile(const ir::Kernel& kernel) override {
    return std::make_unique<TieredProgram>(kernel);
  }

  void run(const Launch& launch) override {
    static_cast<const TieredProgram&>(launch.program).run(launch);
  }

  // With the GPU's schedules it does without tuned routines, so that the portable ones are tested.
  bool is_tuned() const { return info().style == Style::blocks; }

  bool run(const Gemm& gemm) override {
    return is_tuned() && multiply_in_slices(gemm, [](const Gemm& slice) {
             const ExitDelayed exit;
             return !exit.is_too_late() && blas_library() != nullptr &&
                    multiply_with(*blas_library(), slice);
           });
  }
  bool run(const Fft& fft) override { return is_tuned() && transform_with_fftw(fft); }

  bool run(const Sort& sort) override {
    if (is_tuned()) sort_lines(*this, sort);
    return is_tuned();
  }
  bool run(const SparseProduct& product) override {
    if (is_tuned()) multiply_sparse(product);
    return is_tuned();
  }
  bool run(const Recurrence& recurrence) override {
    if (is_tuned()) run_recurrence(recurrence);
    return is_tuned();
  }
  bool run(const Algebra& work) override {
    factorize(work);
    return true;
  }

  const size_t capacity_ = info().memory + swap_space();
};

}  // namespace

std::unique_ptr<Device> open_device() { return std::make_unique<CpuDevice>(); }

}  // namespace kiln::cpu
