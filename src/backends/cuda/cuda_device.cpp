#include "backends/cuda/cuda_device.h"

#include <map>

#include "backends/cuda/compiler.h"
#include "backends/cuda/context.h"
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

// A device's stream, whose context is current while this lives.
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

class CudaEvent final : public Event {
 public:
  // The stream's context is current.
  CudaEvent(const Runtime& runtime, void* stream) : runtime_(runtime) {
    runtime.call(runtime.driver.create_event, &handle_, Driver::event_without_timing);
    const int status = runtime.driver.record_event(handle_, stream);
    if (status != 0) runtime.driver.destroy_event(handle_);
    runtime.check(status, runtime.driver.record_event.name());
  }
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;
  ~CudaEvent() override {
    if (!runtime_.start.is_lost()) runtime_.driver.destroy_event(handle_);
  }

  void wait() const override { runtime_.call(runtime_.driver.wait_for_event, handle_); }

 private:
  const Runtime& runtime_;
  void* handle_ = nullptr;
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

  void upload(Address to, const void* from, size_t bytes) override {
    can_be_interrupted() ? poll() : submit_all();
    if (StagingBuffer* staging = staging_for(from, bytes)) {
      return staging->upload(from, bytes, [&](std::byte* pinned, size_t offset, size_t length) {
        runtime_->call(driver_.upload, to.pointer() + offset, pinned, length, enter());
        return mark();
      });
    }
    runtime_->call(driver_.upload, to.pointer(), from, bytes, enter());
    wait();
  }
  void download(void* to, Address from, size_t bytes) override {
    submit_all();
    if (StagingBuffer* staging = staging_for(to, bytes)) {
      return staging->download(to, bytes, [&](std::byte* pinned, size_t offset, size_t length) {
        runtime_->call(driver_.download, pinned, from.pointer() + offset, length, enter());
        return mark();
      });
    }
    runtime_->call(driver_.download, to, from.pointer(), bytes, enter());
    wait();
  }
  void copy(Address to, Address from, size_t bytes) override {
    submit_all();
    runtime_->call(driver_.copy, to.pointer(), from.pointer(), bytes, enter());
  }
  void wait() override {
    submit_all();
    runtime_->call(driver_.wait_for_stream, enter());
  }
  std::unique_ptr<Event> mark() override {
    submit_all();
    return std::make_unique<CudaEvent>(*runtime_, enter());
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
  Entered enter() {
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
    return {{*runtime_, context_}, stream_};
  }

  void poll() override {
    submit_all();
    poll_until([&] { return !is_busy(); }, spin_time);
  }

  bool is_busy() override {
    const int status = driver_.query_stream(enter());
    if (status != Driver::not_ready) runtime_->check(status, driver_.query_stream.name());
    return status != 0;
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
    driver_.wait_for_stream(stream_);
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
    return std::make_unique<Function>(
        *runtime_, context_, entered.stream, std::move(signature),
        [this, is_specific, source = std::move(source)](bool is_in_background) {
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

  bool may_keep_commands() { return exposures == 0 && may_defer(); }

  void run(const Launch& launch) override {
    runtime_->start.require_alive("CUDA");
    commands_.launch(launch.program, launch.groups, launch.arguments, may_keep_commands(),
                     launch.bytes <= most_bytes_of_short_kernel);
  }

  void submit(const Program& program, Index groups, std::span<const uint64_t> arguments) override {
    const Entered entered = enter();
    const KernelNode node = static_cast<const Function&>(program).prepare(
        groups, arguments, own_of_thread<LaunchRoom>());
    runtime_->call(driver_.launch, node.function, node.groups[0], 1, 1, node.threads[0], 1, 1,
                   node.shared_bytes, entered.stream, node.arguments, nullptr);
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
  std::mutex attention_mutex_;
  std::map<hopper::AttentionKernel, ProgramRef> attention_programs_;
  std::mutex postponed_mutex_;
  std::vector<std::pair<Space, void*>> postponed_;  // Freed, but for commands that were waiting.
  std::atomic<bool> has_postponed_ = false;
  Repeats repeats_{
      [this](Commands launches) { return record_graph(*runtime_, stream_, launches); }};
  Stream commands_{*this};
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
