#include "device/device.h"

#include <chrono>

#include "base/error.h"
#include "base/settings.h"

namespace kiln {
namespace {

class Stopwatch {
 public:
  double milliseconds() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace

const char* describe(Backend backend) {
  if (backend == Backend::cpu) return "CPU";
  return backend == Backend::cuda ? "CUDA" : "OpenCL";
}

std::string describe(const Device& device) {
  return text("{} device {}", device.info().backend, device.info().index);
}

void note_compiling(const char* compiler) {
  if (debugging(Debug::launches)) note("compiling with {}", compiler);
}

void note_slow_path(const char* work, const std::string& cause) {
  if (settings().strict) fail(Error::load_library, "{}", cause);
  note("{} use a slower kernel of Kiln's own. {}", work, cause);
}

const Program& Device::program(const ir::Kernel& kernel) {
  std::string listing = describe(kernel);
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = programs_.find(listing); known != programs_.end()) return *known->second;
  }
  if (debugging(Debug::ir)) log_line(listing);
  const Stopwatch stopwatch;
  std::unique_ptr<Program> compiled = compile(kernel);
  compiled->name = kernel.name;
  ++compilations_;
  if (debugging(Debug::launches)) {
    note("prepared {} in {:.3f} ms", kernel.name, stopwatch.milliseconds());
  }
  const std::lock_guard lock(mutex_);
  return *programs_.try_emplace(std::move(listing), std::move(compiled)).first->second;
}

void Device::launch(const Launch& launch) {
  if (launch.groups == 0) return;
  ++launches_;
  if (!debugging(Debug::launches)) return run(launch);
  wait();
  const Stopwatch stopwatch;
  run(launch);
  wait();
  const double time = stopwatch.milliseconds();
  note("launched {} on {}: {} groups, {} bytes, {:.3f} ms, {:.1f} GB/s", launch.program.name, *this,
       launch.groups, launch.bytes, time, static_cast<double>(launch.bytes) / time / 1e6);
}

bool Device::multiply(const Gemm& gemm) {
  const bool timed = debugging(Debug::launches);
  if (timed) wait();
  const Stopwatch stopwatch;
  if (!run(gemm)) return false;
  ++launches_;
  if (!timed) return true;
  wait();
  const Index elements = (gemm.rows + gemm.columns) * gemm.depth + gemm.rows * gemm.columns;
  note("launched gemm on {}: {} of {}x{}x{}, {} bytes, {:.3f} ms", *this, gemm.batches, gemm.rows,
       gemm.depth, gemm.columns, elements * gemm.batches * size_of(gemm.type),
       stopwatch.milliseconds());
  return true;
}

}  // namespace kiln
