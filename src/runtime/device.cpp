#include "runtime/device.h"

#include <chrono>
#include <cstdio>

#include "base/error.h"
#include "base/interrupt.h"
#include "loader/library.h"
#include "platform/file.h"
#include "platform/native.h"
#include "platform/settings.h"
#include "runtime/stream.h"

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

// Up to this size, a transfer's time is that of waiting for the device.
constexpr size_t most_bytes_of_read = 4096;

std::vector<std::pair<int, bool>> buffers_of(const ir::Kernel& kernel) {
  std::vector<std::pair<int, bool>> buffers;
  for (const ir::Memory& memory : kernel.memories) {
    if (memory.parameter != ir::none) buffers.emplace_back(memory.parameter, memory.writable);
  }
  for (int factor = 1; kernel.product && factor <= 2; ++factor) {
    buffers.emplace_back(
        std::ssize(kernel.parameters) - Index{factor} * ir::Product::parameters_per_factor, false);
  }
  return buffers;
}

std::array<MemoryAccess, 2> accesses_of(const Transfer& transfer) {
  return {{{transfer.kind == Transfer::download ? nullptr : transfer.to.memory, true},
           {transfer.kind == Transfer::upload ? nullptr : transfer.from.memory, false}}};
}

const char* name_of(const Transfer& transfer) {
  return std::array{"upload", "download", "copy"}.at(transfer.kind);
}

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
  const Recorded recorded({ActivityKind::compile, kernel.name, this});
  const Stopwatch stopwatch;
  std::unique_ptr<Program> compiled = compile(kernel);
  compiled->name = kernel.name;
  compiled->buffers = buffers_of(kernel);
  compiled->last_use = launches();
  ++compilations_;
  if (debugging(Debug::launches) || settings().traces_kernels) {
    compiled->complete();
    note("prepared {} in {:.3f} ms", kernel.name, stopwatch.milliseconds());
  }
  return programs_.keep(std::move(listing), std::move(compiled));
}

void Device::wait(NativeQueue queue) {
  finish(queue);
  if (order_.is_needed()) order_.forget_finished_transfers();
}

void Device::wait() {
  for (const auto& queue : order_.queues()) finish(queue.get());
  wait(nullptr);
}

void Device::wait_for_user(NativeQueue queue) {
  const Recorded recorded({ActivityKind::wait, "for the device", this});
  can_be_interrupted() ? poll(queue) : finish(queue);
}

void Device::synchronize(NativeQueue queue) {
  wait_for_user(queue);
  if (order_.is_needed()) order_.forget_finished_transfers();
  if (faults_.is_watching()) faults_.raise();
}

void Device::synchronize() {
  for (const auto& queue : order_.queues()) wait_for_user(queue.get());
  synchronize(nullptr);
}

// It is an upload or a download, for which the host waits.
void Device::move_in_order(const Transfer& transfer, bool is_for_user) {
  NativeQueue queue = current_queue(*this);
  const auto accesses = accesses_of(transfer);
  const bool is_upload = transfer.kind == Transfer::upload;
  const bool is_small = transfer.bytes <= most_bytes_of_read;
  order_.await_host_memory(queue, transfer);
  order_.before(queue, accesses);
  std::optional<Recorded> recorded;
  if (is_profiling()) {
    if (!is_small && !target().is_host) wait_for_user(queue);
    const auto kind = is_upload  ? ActivityKind::upload
                      : is_small ? ActivityKind::read
                                 : ActivityKind::download;
    recorded.emplace(Activity{kind, "", this, {static_cast<Index>(transfer.bytes)}});
  }
  if ((is_upload || is_for_user) && can_be_interrupted()) poll(queue);
  if (is_for_user && faults_.is_watching()) faults_.raise();
  move(transfer, queue);
  order_.after(queue, accesses);
}

void Device::upload(Address to, const void* from, size_t bytes) {
  move_in_order({Transfer::upload, to, {const_cast<void*>(from)}, bytes}, false);
}

void Device::download(void* to, Address from, size_t bytes) {
  move_in_order({Transfer::download, {to}, from, bytes}, false);
}

void Device::read(void* to, Address from, size_t bytes) {
  move_in_order({Transfer::download, {to}, from, bytes}, true);
}

// Its source is the program's own memory, or a manager's.
void Device::copy(Address to, Address from, size_t bytes) {
  order_.join();
  move({Transfer::copy, to, from, bytes}, nullptr);
  order_.join();
}

void Device::start_transfer(Transfer transfer, std::shared_ptr<void> owner) {
  NativeQueue queue = current_queue(*this);
  if (queue == nullptr) return move_in_order(transfer, transfer.kind == Transfer::download);
  transfer.is_asynchronous = true;
  const auto accesses = accesses_of(transfer);
  order_.await_host_memory(queue, transfer);
  order_.before(queue, accesses);
  const Recorded recorded({.kind = ActivityKind::transfer,
                           .name = name_of(transfer),
                           .device = this,
                           .size = {static_cast<Index>(transfer.bytes)},
                           .queue = queue});
  const auto work = [&] { move(transfer, queue); };
  recorded.timer() ? run_timed(queue, recorded.timer(), work) : work();
  order_.after(queue, accesses);
  order_.note_under_way(queue, transfer, std::move(owner));
}

bool Device::copy_from_peer(Address to, Device& source, Address from, size_t bytes) {
  if (source.info().backend != info().backend) return false;
  source.synchronize();
  NativeQueue queue = current_queue(*this);
  const std::array accesses = {MemoryAccess{to.memory, true}};
  order_.before(queue, accesses);
  Recorded recorded({ActivityKind::upload, "from a peer", this, {static_cast<Index>(bytes)}});
  if (!move_from_peer({Transfer::copy, to, from, bytes}, source, queue)) {
    recorded.cancel();
    return false;
  }
  finish(queue);
  return true;
}

void Device::run_timed(NativeQueue /*queue*/, const TimerRef& timer,
                       const std::function<void()>& work) {
  const int64_t start = nanoseconds_now();
  work();
  static_cast<HostTimer&>(*timer).set({start, nanoseconds_now() - start});
}

// For a device with several streams, or a profile.
void Device::run_observed(Launch launch) {
  launch.queue = current_queue(*this);
  std::vector<MemoryAccess> accesses;
  const bool is_ordered = order_.is_needed();
  if (is_ordered) {
    for (const auto& [parameter, writes] : launch.program.buffers)
      accesses.push_back({std::bit_cast<void*>(launch.arguments[parameter]), writes});
    order_.before(launch.queue, accesses);
  }
  Activity activity = launch.activity != nullptr
                          ? *launch.activity
                          : Activity{ActivityKind::kernel, "", this, {launch.bytes, launch.work}};
  activity.name = launch.program.name;
  activity.queue = launch.queue;
  const Recorded recorded(activity);
  if (recorded.timer()) launch.timer = &recorded.timer();
  run(launch);
  if (is_ordered) return order_.after(launch.queue, accesses);
  if (order_.is_needed()) order_.join_soon();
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
  const auto submit = [&] {
    if (order_.is_needed() || is_profiling()) return run_observed(launch);
    run(launch);
    // Another thread has made the first stream meanwhile.
    if (order_.is_needed()) order_.join_soon();
  };
  if (!debugging(Debug::launches)) {
    submit();
    if (settings().is_synchronous) wait();
    return;
  }
  wait();
  const Stopwatch stopwatch;
  submit();
  wait();
  const double time = stopwatch.milliseconds();
  note("launched {} on {}: {} groups, {} bytes, {:.3f} ms, {:.1f} GB/s", launch.program.name, *this,
       launch.groups, launch.bytes, time, static_cast<double>(launch.bytes) / time / 1e6);
}

bool Device::count_if_done(const std::function<bool()>& work,
                           const std::function<CallSummary()>& sum_up) {
  check_for_interrupt();
  catch_up();
  const bool is_logged = debugging(Debug::launches);
  if (!is_logged && !is_profiling() && !order_.is_needed()) {
    if (!work()) return false;
    if (order_.is_needed()) order_.join_soon();
    ++launches_;
    if (settings().is_synchronous) wait();
    return true;
  }
  const CallSummary summary = sum_up();
  if (is_logged) wait();
  const Stopwatch stopwatch;
  order_.before(nullptr, summary.accesses);
  Recorded recorded({ActivityKind::library, summary.name, this, summary.size});
  bool is_done = false;
  if (const TimerRef& timer = recorded.timer()) {
    run_timed(nullptr, timer, [&] {
      const int64_t before = counted_time();
      is_done = work();
      timer->excluded = counted_time() - before;
    });
  } else {
    is_done = work();
  }
  if (!is_done) {
    recorded.cancel();
    return false;
  }
  order_.after(nullptr, summary.accesses);
  if (NativeQueue queue = current_queue(*this)) follow(queue, *mark(nullptr));
  ++launches_;
  if (is_logged || settings().is_synchronous) wait();
  if (is_logged)
    note("launched {} on {}: {:.3f} ms", summary.name, *this, stopwatch.milliseconds());
  return true;
}

Workspace::Workspace(Device& device, int64_t count, int element_size)
    : order_(device.order()), buffer_(device, count, element_size) {
  order_.before(nullptr, std::array{MemoryAccess{memory(), true}});
}

Workspace::~Workspace() { order_.after(nullptr, std::array{MemoryAccess{memory(), true}}); }

}  // namespace kiln
