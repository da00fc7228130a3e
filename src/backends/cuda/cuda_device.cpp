#include "backends/cuda/cuda_device.h"

#include <map>

#include "backends/cuda/compiler.h"
#include "backends/cuda/context.h"
#include "backends/cuda/events.h"
#include "backends/cuda/function.h"
#include "backends/cuda/graph.h"
#include "backends/cuda/hopper/attention.h"
#include "backends/cuda/hopper/product.h"
#include "backends/cuda/hopper/source.h"
#include "backends/cuda/libraries.h"
#include "backends/cuda/sort.h"
#include "backends/cuda/source.h"
#include "backends/cuda/staging_buffer.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "base/own_of_thread.h"
#include "platform/exit.h"

namespace kiln::cuda {
namespace {

constexpr size_t room_for_libraries = size_t{256} << 20;

// The driver's own wait spins too.
constexpr std::chrono::milliseconds spin_time{100};

// A kernel that moves more runs for far longer than its launch takes.
constexpr Index most_bytes_of_short_kernel = Index{64} << 20;

// In nanoseconds. The driver tells times in floats, which lose microseconds as they grow.
constexpr int64_t longest_between_clock_readings = 4'000'000'000;

// A stream of a device, whose context is current while this lives.
struct Entered {
  CurrentContext context;
  void* stream;

  operator void*() const { return stream; }
};

// Where a device stands among the compilers and targets that might serve it.
struct Ladder {
  std::shared_ptr<const Compiler> compiler;
  size_t rung = 0;
  Paths exhausted;
};

class CudaDevice final : public Device, private Submitter {
 public:
  CudaDevice(std::shared_ptr<const Runtime> runtime, DeviceInfo info, int handle, Gpu gpu,
             const Compiler& compiler)
      : Device(std::move(info)),
        runtime_(std::move(runtime)),
        driver_(runtime_->driver),
        handle_(handle),
        gpu_(std::move(gpu)),
        ladder_{std::make_shared<const Compiler>(compiler)} {}

  EventRef mark(NativeQueue queue) override {
    submit_all();
    const Entered entered = enter(queue);
    const auto event = std::make_shared<CudaEvent>(*runtime_, false);
    event->record(entered);
    return event;
  }
  void follow(NativeQueue queue, const Event& event) override {
    runtime_->call(driver_.queue_wait, enter(queue), static_cast<const CudaEvent&>(event).handle(),
                   0U);
  }

  std::shared_ptr<void> open_queue(NativeQueue given) override {
    const Entered entered = enter();
    if (given == nullptr) {
      void* stream = nullptr;
      runtime_->call(driver_.create_stream, &stream, Driver::default_stream_flags);
      return {stream, [this](void* own) {
                if (!runtime_->start.is_lost()) driver_.destroy_stream(own);
              }};
    }
    if (std::bit_cast<uintptr_t>(given) == Driver::per_thread_stream)
      fail(Error::argument,
           "native is cudaStreamPerThread, which is another stream on each thread");
    void* context = nullptr;
    if (driver_.context_of_stream(given, &context) != 0 || context != context_)
      fail(Error::argument, "native is {}, which is no stream of {}", given, *this);
    return {given, [](void* /*the program's*/) {}};
  }

  TimerRef new_timer() override {
    const Entered entered = enter();
    const std::lock_guard lock(clock_mutex_);
    if (!clock_ || nanoseconds_now() - clock_->host_time > longest_between_clock_readings)
      clock_ = std::make_shared<const ClockReading>(*runtime_, open_queue(nullptr).get());
    return std::make_shared<CudaTimer>(*runtime_, clock_);
  }

  void submit_all() override {
    runtime_->start.require_alive("CUDA");
    commands_.drain();
    if (!has_postponed_) return;
    std::unique_lock lock(postponed_mutex_);
    const auto blocks = std::exchange(postponed_, {});
    has_postponed_ = false;
    lock.unlock();
    for (const auto& [space, memory] : blocks) release(space, memory);
  }

  void make_current() override { enter(); }

  NativeHandles native_handles(Retain /*retain*/) override {
    submit_all();
    const Entered entered = enter();
    return {.context = context_, .queue = entered.stream};
  }

  void open_vendor_libraries() override {
    const Entered entered = enter();
    libraries().open_all();
    Cub::open();
  }

  // The host has finished a small matrix before cuSOLVER has started, and takes batches in
  // parallel.
  bool factorizes(Index rows, Index columns) override {
    constexpr Index largest_for_host = Index{64} * 64;
    return rows * columns > largest_for_host && rows * columns <= INT32_MAX &&
           call_library([&] { return libraries().has_solver(); });
  }

  void check_foreign(Block block) override {
    if (!is_known(block.memory)) {
      fail(Error::argument, "data is {}, which CUDA did not allocate. Host memory needs afHost",
           block.memory);
    }
  }

 private:
  // Whether CUDA allocated or pinned it.
  bool is_known(const void* memory) {
    const Entered entered = enter();
    unsigned type = 0;
    return driver_.pointer_attribute(&type, Driver::memory_type, const_cast<void*>(memory)) == 0;
  }

  // Null if the driver should move it alone.
  StagingBuffer* staging_for(const void* host, size_t bytes) {
    if (bytes < StagingBuffer::least_bytes || is_known(host)) return nullptr;
    std::call_once(staging_start_, [&] {
      if (void* pinned = allocate(Space::pinned, StagingBuffer::pinned_bytes))
        staging_.emplace(pinned);
    });
    return staging_ ? &*staging_ : nullptr;
  }

  // The context is slow to create, so listing devices does not.
  Entered enter(NativeQueue queue = nullptr) {
    runtime_->start.require_alive("CUDA");
    if (stream_.load(std::memory_order_acquire) == nullptr) {
      const std::lock_guard lock(start_mutex_);
      if (stream_ == nullptr) {
        runtime_->call(driver_.retain_context, &context_, handle_);
        const CurrentContext current(*runtime_, context_);
        void* stream = nullptr;
        runtime_->call(driver_.create_stream, &stream, Driver::default_stream_flags);
        stream_ = stream;
      }
    }
    return {{*runtime_, context_}, queue != nullptr ? queue : stream_.load()};
  }

  void move(const Transfer& transfer, NativeQueue queue) override {
    submit_all();
    const auto start = [&](std::byte* to, std::byte* from, size_t bytes) {
      if (transfer.kind == Transfer::upload)
        return runtime_->call(driver_.upload, to, from, bytes, enter(queue));
      runtime_->call(transfer.kind == Transfer::copy ? driver_.copy : driver_.download, to, from,
                     bytes, enter(queue));
    };
    std::byte* const to = transfer.to.pointer();
    std::byte* const from = transfer.from.pointer();
    if (transfer.kind == Transfer::copy) return start(to, from, transfer.bytes);
    StagingBuffer* staging = staging_for(transfer.host(), transfer.bytes);
    if (staging == nullptr) {
      start(to, from, transfer.bytes);
      if (!transfer.is_asynchronous) finish(queue);
    } else if (transfer.kind == Transfer::upload) {
      staging->upload(from, transfer.bytes, [&](std::byte* pinned, size_t offset, size_t length) {
        start(to + offset, pinned, length);
        return mark(queue);
      });
    } else {
      staging->download(to, transfer.bytes, [&](std::byte* pinned, size_t offset, size_t length) {
        start(pinned, from + offset, length);
        return mark(queue);
      });
    }
  }

  bool move_from_peer(const Transfer& transfer, Device& source, NativeQueue queue) override {
    auto& peer = static_cast<CudaDevice&>(source);
    submit_all();
    const Entered entered = enter(queue);
    int is_reachable = 0;
    runtime_->call(driver_.can_access_peer, &is_reachable, handle_, peer.handle_);
    if (is_reachable == 0) return false;
    // A GPU can have only so many peers.
    const int status = driver_.enable_peer(peer.context_, 0);
    if (status != 0 && status != Driver::peer_already_enabled) return false;
    runtime_->call(driver_.copy_from_peer, transfer.to.pointer(), context_, transfer.from.pointer(),
                   peer.context_, transfer.bytes, entered.stream);
    return true;
  }

  void finish(NativeQueue queue) override {
    submit_all();
    runtime_->call(driver_.wait_for_stream, enter(queue));
  }

  void poll(NativeQueue queue) override {
    submit_all();
    poll_until([&] { return !is_busy(queue); }, spin_time);
  }

  bool is_busy(NativeQueue queue) {
    const int status = driver_.query_stream(enter(queue));
    if (status != Driver::not_ready) runtime_->check(status, driver_.query_stream.name());
    return status != 0;
  }
  bool is_busy() override { return is_busy(nullptr); }

  void run_timed(NativeQueue queue, const TimerRef& timer,
                 const std::function<void()>& work) override {
    const auto own = std::static_pointer_cast<CudaTimer>(timer);
    commands_.call([=, this] { own->start(enter(queue)); }, {}, may_keep_commands());
    work();
    commands_.call([=, this] { own->stop(enter(queue)); }, {}, may_keep_commands());
  }

  void* allocate(Space space, size_t bytes) override {
    const Entered entered = enter();
    void* memory = nullptr;
    const auto& function = space == Space::device ? driver_.allocate : driver_.allocate_pinned;
    int status = function(&memory, bytes);
    if (status == Driver::out_of_memory && has_postponed_) {
      submit_all();
      status = function(&memory, bytes);
    }
    if (status == Driver::out_of_memory) return nullptr;
    runtime_->check(status, function.name());
    return memory;
  }

  void release(Space space, void* memory) noexcept override {
    if (runtime_->start.is_lost()) return;
    if (commands_.mentions(memory)) {
      const std::lock_guard lock(postponed_mutex_);
      try {
        postponed_.emplace_back(space, memory);
      } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it can only be lost.
      }
      has_postponed_ = true;
      return;
    }
    const CurrentContext current(*runtime_, context_);
    order().is_needed() ? driver_.wait_for_context() : driver_.wait_for_stream(stream_);
    (space == Space::device ? driver_.release : driver_.release_pinned)(memory);
  }

  Ladder current_ladder() {
    const std::lock_guard lock(ladder_mutex_);
    return ladder_;
  }

  // If the driver refuses one kind of code, the next is tried, and then the next compiler.
  void* load(const std::string& source, bool is_specific, bool may_make_room) {
    for (Ladder ladder = current_ladder();;) {
      const Compiler& compiler = *ladder.compiler;
      Target target = compiler.targets()[ladder.rung];
      target.is_specific = is_specific;
      const std::string binary = compiler.compile(source, target);
      const Entered entered = enter();
      void* module = nullptr;
      int status = driver_.load_module(&module, binary.c_str());
      if (status == Driver::out_of_memory && may_make_room) {
        pool().trim();
        status = driver_.load_module(&module, binary.c_str());
      }
      if (!is_wrong_target(status)) {
        runtime_->check(status, driver_.load_module.name());
        const std::lock_guard lock(ladder_mutex_);
        ladder_ = ladder;
        return module;
      }
      if (++ladder.rung < compiler.targets().size()) continue;
      ladder.exhausted.push_back(compiler.path());
      try {
        ladder = {std::make_shared<const Compiler>(Compiler::open(gpu_, ladder.exhausted)), 0,
                  ladder.exhausted};
      } catch (const Failure&) {
        fail(Error::driver,
             "the driver for CUDA {} refuses {} from NVRTC {} at {} on {} (compute capability {}): "
             "{}. Update the driver, or install CUDA {}",
             version_text(gpu_.driver_version), target, version_text(compiler.version()),
             compiler.path(), gpu_.name, capability_text(gpu_.capability),
             runtime_->describe_failure(driver_.load_module.name(), status),
             version_text(gpu_.driver_version));
      }
    }
  }

  std::unique_ptr<Program> start_compiling(std::string source, Signature signature) {
    const Entered entered = enter();
    // It fails now if it is too late, and not with the launches that would be waiting for it.
    const Compiling compiling;
    note_source(source, "cu");
    const bool is_specific = !signature.tensors.empty();
    const std::string name = signature.symbol.substr(signature.symbol.starts_with("kiln_") ? 5 : 0);
    return std::make_unique<Function>(
        *runtime_, context_, std::move(signature),
        [=, this, source = std::move(source), origin = current_origin()](bool is_in_background) {
          const Recorded recorded({ActivityKind::background, name, this, {}, origin});
          return load(source, is_specific, !is_in_background);
        });
  }

  std::unique_ptr<Program> compile(const ir::Kernel& kernel) override {
    return start_compiling(source_of(kernel),
                           kernel.product
                               ? hopper::product_signature(kernel, target().compute_units)
                               : Signature{"kiln_" + kernel.name, kernel.threads});
  }

  bool run(const Attention& work) override {
    if (!target().has_matrix_units) return false;
    const auto launches = hopper::launches_for(work, target().compute_units);
    for (const auto& [kernel, groups, arguments] : launches) {
      std::unique_lock lock(attention_mutex_);
      ProgramRef& program = attention_programs_[kernel];
      if (!program) program = start_compiling(kernel.source(), kernel.signature());
      lock.unlock();
      commands_.launch(*program, groups, arguments, may_keep_commands(), true);
    }
    return !launches.empty();
  }

  // Other streams follow events, which must be in the driver's hands.
  bool may_keep_commands() { return exposures == 0 && may_defer() && !order().is_needed(); }

  void run(const Launch& launch) override {
    runtime_->start.require_alive("CUDA");
    if (launch.queue == nullptr) {
      return commands_.launch(launch.program, launch.groups, launch.arguments, may_keep_commands(),
                              launch.bytes <= most_bytes_of_short_kernel, launch.timer);
    }
    launch.program.complete();
    submit_to(launch.queue, launch.program, launch.groups, launch.arguments,
              launch.timer != nullptr ? launch.timer->get() : nullptr);
  }

  void submit_to(NativeQueue queue, const Program& program, Index groups,
                 std::span<const uint64_t> arguments, Timer* timer) {
    const Entered entered = enter(queue);
    const KernelNode node = static_cast<const Function&>(program).prepare(
        groups, arguments, own_of_thread<LaunchRoom>());
    if (timer != nullptr) static_cast<CudaTimer*>(timer)->start(entered);
    runtime_->call(driver_.launch, node.function, node.groups[0], 1, 1, node.threads[0], 1, 1,
                   node.shared_bytes, entered.stream, node.arguments, nullptr);
    if (timer != nullptr) static_cast<CudaTimer*>(timer)->stop(entered);
  }

  void submit(const Program& program, Index groups, std::span<const uint64_t> arguments,
              Timer* timer) override {
    submit_to(nullptr, program, groups, arguments, timer);
  }

  size_t replay(Commands launches) override {
    const Entered entered = enter();
    return repeats_.replay(launches);
  }

  // The context is current.
  Libraries& libraries() {
    const std::lock_guard lock(ladder_mutex_);
    if (!libraries_) libraries_.emplace(*this, stream_, *ladder_.compiler);
    return *libraries_;
  }

  bool is_nearly_full() {
    void* probe = nullptr;
    if (driver_.allocate(&probe, room_for_libraries) == Driver::out_of_memory) return true;
    driver_.release(probe);
    return false;
  }

  // The libraries take memory of their own, and report the lack of it with all sorts of statuses.
  template <class Call>
  bool call_library(const Call& call) {
    const Entered entered = enter();
    try {
      return call();
    } catch (const Failure& failure) {
      if (failure.code() != Error::driver || runtime_->start.is_lost() || !is_nearly_full()) throw;
      pool().trim();
      fail(Error::no_memory, "{} has no room for a library's work: {}", *this, failure.what());
    }
  }

  bool run(const Gemm& gemm) override {
    const bool has_halves = is_narrow_float(gemm.type) && size_of(gemm.type) == 2 &&
                            (gemm.type == DType::f16 || gpu_.capability >= 80) &&
                            (gemm.result_type == gemm.type || gemm.result_type == DType::f32);
    if (!(gemm.is_plain() || has_halves) || !gemm.fits_in_32_bits() ||
        !call_library([&] { return libraries().has_blas(); }))
      return false;
    const auto base = [](const Gemm::Matrix& matrix) {
      return std::bit_cast<uint64_t>(matrix.address.memory);
    };
    const auto multiply = [this, gemm, rounds = allows_tf32.load()] {
      call_library([&] { return libraries().multiply(gemm, rounds); });
    };
    commands_.call(multiply, std::array{base(gemm.lhs), base(gemm.rhs), base(gemm.out)},
                   may_keep_commands());
    return true;
  }

  // These take memory as they go, so they cannot wait among the commands.
  template <class Call>
  bool call_in_order(const Call& call) {
    submit_all();
    return call_library(call);
  }

  bool run(const Algebra& work) override {
    return call_in_order([&] { return libraries().factorize(work); });
  }
  bool run(const Fft& fft) override {
    return call_in_order([&] { return libraries().transform(fft); });
  }
  bool run(const SparseProduct& product) override {
    return call_in_order([&] { return libraries().multiply(product); });
  }
  bool run(const Correlation& work) override {
    return call_in_order([&] { return libraries().correlate(work); });
  }
  bool run(const Sort& sort) override {
    return call_in_order([&] { return cub_.sort_lines(*this, sort, stream_); });
  }

  std::shared_ptr<const Runtime> runtime_;
  const Driver& driver_;
  int handle_;
  Gpu gpu_;
  std::mutex ladder_mutex_;
  Ladder ladder_;
  std::mutex start_mutex_;
  std::once_flag staging_start_;
  std::optional<StagingBuffer> staging_;
  void* context_ = nullptr;
  std::atomic<void*> stream_ = nullptr;
  std::optional<Libraries> libraries_;
  Cub cub_;
  std::mutex clock_mutex_;
  std::shared_ptr<const ClockReading> clock_;
  std::mutex attention_mutex_;
  std::map<hopper::AttentionKernel, ProgramRef> attention_programs_;
  std::mutex postponed_mutex_;
  std::vector<std::pair<Space, void*>> postponed_;  // Freed, but for commands that were waiting.
  std::atomic<bool> has_postponed_ = false;
  Repeats repeats_{
      [this](Commands launches) { return record_graph(*runtime_, stream_, launches); }};
  CommandRing commands_{*this};
};

std::unique_ptr<Device> open_device(const std::shared_ptr<const Runtime>& runtime, int ordinal,
                                    int index) {
  const Driver& driver = runtime->driver;
  int handle = 0;
  int major = 0;
  int minor = 0;
  int processors = 0;
  size_t memory = 0;
  std::array<char, 256> name{};
  runtime->call(driver.device, &handle, ordinal);
  runtime->call(driver.device_name, name.data(), static_cast<int>(name.size()) - 1, handle);
  runtime->call(driver.device_attribute, &major, Driver::capability_major, handle);
  runtime->call(driver.device_attribute, &minor, Driver::capability_minor, handle);
  runtime->call(driver.device_attribute, &processors, Driver::processor_count, handle);
  runtime->call(driver.device_memory, &memory, handle);
  Gpu gpu = {name.data(), 10 * major + minor, runtime->version};
  const Compiler compiler = Compiler::open(gpu);
  const bool is_hopper = gpu.capability == hopper::capability &&
                         compiler.targets().front().capability == hopper::capability &&
                         compiler.version() >= hopper::first_version &&
                         driver.encode_tensor_map.exists();
  DeviceInfo info = {.backend = Backend::cuda,
                     .index = index,
                     .ordinal = ordinal,
                     .name = gpu.name,
                     .toolkit = text("v{}", version_text(compiler.version())),
                     .architecture = capability_text(gpu.capability),
                     .is_gpu = true,
                     .remark = compiler.compromise(),
                     .target = {.kind = TargetKind::gpu,
                                .groups_may_wait = true,
                                .has_matrix_units = is_hopper,
                                .max_threads = 1024,
                                .compute_units = processors,
                                .memory = memory,
                                .largest_allocation = memory}};
  return std::make_unique<CudaDevice>(runtime, std::move(info), handle, std::move(gpu), compiler);
}

}  // namespace

Devices open_devices(std::vector<std::string>& skipped) {
  const auto runtime = std::make_shared<const Runtime>(Runtime::open());
  int count = 0;
  runtime->call(runtime->driver.device_count, &count);
  if (count == 0) runtime->check(Driver::no_device, runtime->driver.device_count.name());
  Devices devices;
  std::vector<std::string> causes;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    try {
      devices.push_back(open_device(runtime, ordinal, static_cast<int>(devices.size())));
    } catch (const Failure& failure) {
      skipped.push_back(text("GPU {} was skipped: {}", ordinal, failure.what()));
      if (std::ranges::count(causes, failure.what()) == 0) causes.emplace_back(failure.what());
    }
  }
  if (!devices.empty()) return devices;
  skipped.clear();
  fail(Error::driver, "{}", joined(causes, "; "));
}

}  // namespace kiln::cuda
