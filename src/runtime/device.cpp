#include "runtime/device.h"

#include <chrono>
#include <cstdio>

#include "base/error.h"
#include "base/interrupt.h"
#include "loader/library.h"
#include "platform/file.h"
#include "platform/native.h"
#include "platform/settings.h"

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

std::string describe(const Device& device) {
  return text("{} device {}", device.info().backend, device.info().index);
}

void note_compiling(const char* compiler) {
  if (debugging(Debug::launches) || settings().traces_kernels) note("compiling with {}", compiler);
}

void note_source(const std::string& source, const char* extension) {
  const std::string& place = settings().source_trace;
  if (debugging(Debug::source) || place == "stderr") log_line(source);
  if (place == "stdout") print_text(source + '\n');
  if (place.empty() || place == "stderr" || place == "stdout") return;
  const std::string name = text("{:016x}.{}", std::hash<std::string>()(source), extension);
  replace_file(std::filesystem::path(place) / name, source);
}

void note_slow_path(const char* work, const std::string& cause) {
  if (settings().strict) fail(Error::load_library, "{}", cause);
  note("{} use a slower method of Kiln's own. {}", work, in_one_line(cause));
}

ProgramRef Device::program(const ir::Kernel& kernel) {
  ProgramRef result = program_soon(kernel);
  result->complete();
  return result;
}

ProgramRef Device::program_soon(const ir::Kernel& kernel) {
  std::string listing = describe(kernel);
  if (ProgramRef known = programs_.find(listing)) return known;
  if (debugging(Debug::ir)) log_line(listing);
  const Stopwatch stopwatch;
  std::unique_ptr<Program> compiled = compile(kernel);
  compiled->name = kernel.name;
  compiled->last_use = launches();
  ++compilations_;
  if (debugging(Debug::launches) || settings().traces_kernels) {
    compiled->complete();
    note("prepared {} in {:.3f} ms", kernel.name, stopwatch.milliseconds());
  }
  return programs_.keep(std::move(listing), std::move(compiled));
}

void Device::synchronize() {
  can_be_interrupted() ? poll() : wait();
  if (faults_.is_watching()) faults_.raise();
}

void Device::read(void* to, Address from, size_t bytes) {
  if (can_be_interrupted()) poll();
  if (faults_.is_watching()) faults_.raise();
  download(to, from, bytes);
}

void Device::launch(const Launch& launch) {
  if (launch.groups == 0) return;
  if (launch.groups > INT32_MAX) {
    fail(Error::size, "{} needs {} groups, but a launch has at most {}. Divide the work",
         launch.program.name, launch.groups, INT32_MAX);
  }
  // Even reading the clock would show in a tiny launch.
  const bool is_tiny = launch.work > 0 && launch.work < 1 << 16;
  if (!is_tiny || launches() % 64 == 0) check_for_interrupt();
  launch.program.last_use.store(++launches_, std::memory_order_relaxed);
  if (!debugging(Debug::launches)) {
    run(launch);
    if (settings().is_synchronous) wait();
    return;
  }
  wait();
  const Stopwatch stopwatch;
  run(launch);
  wait();
  const double time = stopwatch.milliseconds();
  note("launched {} on {}: {} groups, {} bytes, {:.3f} ms, {:.1f} GB/s", launch.program.name, *this,
       launch.groups, launch.bytes, time, static_cast<double>(launch.bytes) / time / 1e6);
}

bool Device::count_if_done(const std::function<bool()>& work,
                           const std::function<std::string()>& name) {
  check_for_interrupt();
  catch_up();
  const bool is_timed = debugging(Debug::launches);
  if (is_timed) wait();
  const Stopwatch stopwatch;
  if (!work()) return false;
  ++launches_;
  if (is_timed || settings().is_synchronous) wait();
  if (is_timed) note("launched {} on {}: {:.3f} ms", name(), *this, stopwatch.milliseconds());
  return true;
}

}  // namespace kiln
