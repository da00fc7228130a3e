#include "backends/opencl/opencl_device.h"

#include <bit>
#include <bitset>
#include <cstdlib>

#include "backends/opencl/blas.h"
#include "backends/opencl/events.h"
#include "backends/opencl/hardware.h"
#include "backends/opencl/source.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "platform/disk_cache.h"
#include "platform/exit.h"
#include "platform/settings.h"
#include "runtime/driver_start.h"

namespace kiln::opencl {
namespace {

// A device that has let go of its context has released its kernels.
class Kernels {
 public:
  explicit Kernels(const Api& api) : api_(api) {}

  void add(cl_kernel kernel) {
    const std::lock_guard lock(mutex_);
    all_.insert(kernel);
  }
  // The driver keeps it until its launches are over.
  void release(cl_kernel kernel) {
    const std::lock_guard lock(mutex_);
    if (all_.erase(kernel) > 0) api_.clReleaseKernel(kernel);
  }
  void release_all() {
    const std::lock_guard lock(mutex_);
    for (cl_kernel kernel : std::exchange(all_, {})) api_.clReleaseKernel(kernel);
  }

 private:
  Api api_;
  std::mutex mutex_;
  std::unordered_set<cl_kernel> all_;
};

struct Function final : Program {
  explicit Function(std::shared_ptr<Kernels> owner) : owner(std::move(owner)) {}
  ~Function() override { owner->release(handle); }

  std::shared_ptr<Kernels> owner;
  cl_kernel handle = nullptr;
  size_t threads = 0;
  std::vector<ir::Parameter> parameters;
  bool spills = false;
  mutable std::mutex mutex;                 // Arguments are set on the kernel itself.
  mutable std::bitset<65> launched_widths;  // Of the number of threads, in bits.
};

cl_mem memory_of(Address address) { return static_cast<cl_mem>(address.memory); }

void check_queue(const Api& api, cl_command_queue queue, void* context, void* device,
                 const char* name) {
  const auto ask = [&](cl_command_queue_info what, auto answer) {
    check(api.clGetCommandQueueInfo(queue, what, sizeof answer, &answer, nullptr),
          "clGetCommandQueueInfo");
    return answer;
  };
  const void* shown = queue;
  if (ask(CL_QUEUE_CONTEXT, cl_context()) != context ||
      ask(CL_QUEUE_DEVICE, cl_device_id()) != device)
    fail(Error::argument, "{} {} belongs to another context or device", name, shown);
  if ((ask(CL_QUEUE_PROPERTIES, cl_command_queue_properties()) &
       CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
    fail(Error::argument, "{} {} works out of order, but Kiln needs it in order", name, shown);
}

// Only a queue that is made for it keeps times, and some drivers' are then slower. So timed work
// makes a detour through such a twin of its queue.
struct Detour {
  cl_command_queue twin;
  cl_event event = nullptr;  // Of the work, if that is one command.
};
thread_local Detour* detour = nullptr;

cl_event* event_for_timer() { return detour != nullptr ? &detour->event : nullptr; }

// PoCL's device of one thread, which deadlocks if two threads give it work at once.
bool runs_on_the_caller(const DeviceInfo& info) {
  return info.name.starts_with("basic-") || info.name.starts_with("cpu-minimal-");
}

class OpenClDevice final : public Device {
 public:
  // It makes the context and the queue if it is not given them.
  OpenClDevice(const Hardware& hardware, DeviceInfo info, cl_context context = nullptr,
               cl_command_queue queue = nullptr)
      : Device(std::move(info)),
        hardware_(hardware),
        api_(hardware.platform.api),
        id_(hardware.id),
        most_parameters_(hardware.number<size_t>(CL_DEVICE_MAX_PARAMETER_SIZE) / sizeof(uint64_t)),
        has_small_addresses_(hardware.number<cl_uint>(CL_DEVICE_ADDRESS_BITS) < 64),
        takes_turns_(runs_on_the_caller(this->info())),
        context_(context),
        queue_(queue) {
    const bool divides_exactly = (hardware.number<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) &
                                  CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    if (divides_exactly && this->info().architecture != "1.1")
      options_ += " -cl-fp32-correctly-rounded-divide-sqrt";

    cl_int status = CL_SUCCESS;
    if (context != nullptr) {
      check(api_.clRetainContext(context_), "clRetainContext");
    } else {
      const std::array<cl_context_properties, 3> properties = {
          CL_CONTEXT_PLATFORM, std::bit_cast<cl_context_properties>(hardware.platform.id), 0};
      context_ = api_.clCreateContext(properties.data(), 1, &id_, nullptr, nullptr, &status);
      check(status, "clCreateContext");
    }
    if (queue != nullptr) {
      status = api_.clRetainCommandQueue(queue);
    } else {
      queue_ = api_.clCreateCommandQueue(context_, id_, 0, &status);
    }
    if (status != CL_SUCCESS) api_.clReleaseContext(context_);
    check(status, "clCreateCommandQueue");
  }

  EventRef mark(NativeQueue native) override { return marker(queue(native)); }

  void follow(NativeQueue native, const Event& event) override {
    if (info().architecture == "1.1" || api_.clEnqueueBarrierWithWaitList == nullptr)
      return event.wait();
    const auto turn = take_turn();
    check(api_.clEnqueueBarrierWithWaitList(
              queue(native), 1, static_cast<const OpenClEvent&>(event).handle(), nullptr),
          "clEnqueueBarrierWithWaitList");
  }

  std::shared_ptr<void> open_queue(NativeQueue native) override {
    auto* opened = static_cast<cl_command_queue>(native);
    if (opened == nullptr) {
      opened = new_queue(0);
    } else {
      check_queue(api_, opened, context(), id_, "native");
      check(api_.clRetainCommandQueue(opened), "clRetainCommandQueue");
    }
    return {opened, [this](cl_command_queue own) {
              if (start_.is_lost()) return;
              const std::lock_guard lock(objects_mutex_);
              if (const auto twin = twins_.extract(own)) api_.clReleaseCommandQueue(twin.mapped());
              api_.clReleaseCommandQueue(own);
            }};
  }

  TimerRef new_timer() override { return std::make_shared<OpenClTimer>(); }

  NativeHandles native_handles(Retain retain) override {
    if (retain == Retain::context) check(api_.clRetainContext(context()), "clRetainContext");
    if (retain == Retain::queue) check(api_.clRetainCommandQueue(queue()), "clRetainCommandQueue");
    return {.context = context(),
            .queue = queue(),
            .device = id_,
            .kind = static_cast<int>(hardware_.number<cl_device_type>(CL_DEVICE_TYPE)),
            .platform = hardware_.platform_name()};
  }

  void check_foreign(Block block) override {
    require_open();
    const auto ask = [&](cl_mem_info what, auto answer) {
      const cl_int status =
          api_.clGetMemObjectInfo(memory_of({block.memory}), what, sizeof answer, &answer, nullptr);
      if (status != CL_SUCCESS)
        fail(Error::argument, "data is {}, which is no cl_mem", block.memory);
      return answer;
    };
    if (ask(CL_MEM_CONTEXT, cl_context()) != context())
      fail(Error::argument, "data {} belongs to another context than {}", block.memory, *this);
    if (const size_t bytes = ask(CL_MEM_SIZE, size_t()); bytes < block.bytes) {
      fail(Error::size, "the array needs {} bytes, but data {} has {}", block.bytes, block.memory,
           bytes);
    }
  }

  void open_vendor_libraries() override {
    if (hardware_.platform.is_from_loader) open_clblast();
  }

  void close() override {
    wait();
    pool().trim();
    pool(Space::pinned).trim();
    is_closed_ = true;
    kernels_->release_all();
    const std::lock_guard lock(objects_mutex_);
    for (const auto& [own, twin] : std::exchange(twins_, {})) api_.clReleaseCommandQueue(twin);
    api_.clReleaseCommandQueue(queue_);
    api_.clReleaseContext(context_);
  }

 private:
  using Binary = std::unique_ptr<_cl_program, decltype(::clReleaseProgram)*>;

  void require_open() const {
    start_.require_alive("OpenCL");
    if (is_closed_) fail(Error::device, "the context of {} has been deleted", info().name);
  }
  cl_context context() const { return require_open(), context_; }
  cl_command_queue queue(NativeQueue native = nullptr) const {
    require_open();
    if (detour != nullptr) return detour->twin;
    return native != nullptr ? static_cast<cl_command_queue>(native) : queue_;
  }

  std::unique_lock<std::mutex> take_turn() {
    return takes_turns_ ? std::unique_lock(turn_mutex_) : std::unique_lock<std::mutex>();
  }

  std::shared_ptr<OpenClEvent> marker(cl_command_queue own) {
    const auto turn = take_turn();
    return std::make_shared<OpenClEvent>(api_, own);
  }

  cl_command_queue new_queue(cl_command_queue_properties properties) {
    cl_int status = CL_SUCCESS;
    cl_command_queue made = api_.clCreateCommandQueue(context(), id_, properties, &status);
    check(status, "clCreateCommandQueue");
    return made;
  }

  cl_command_queue twin_of(cl_command_queue own) {
    const std::lock_guard lock(objects_mutex_);
    const auto found = twins_.find(own);
    return found != twins_.end() ? found->second
                                 : twins_[own] = new_queue(CL_QUEUE_PROFILING_ENABLE);
  }

  void run_timed(NativeQueue native, const TimerRef& timer,
                 const std::function<void()>& work) override {
    auto& own = static_cast<OpenClTimer&>(*timer);
    Detour way = {twin_of(queue(native))};
    follow(way.twin, *mark(native));
    own.first = marker(way.twin);
    own.queued_at = nanoseconds_now();
    const auto come_back = [&] {
      detour = nullptr;
      if (way.event != nullptr) own.first = std::make_shared<OpenClEvent>(api_, way.event);
      const auto end = marker(way.twin);
      own.last = way.event != nullptr ? own.first : end;
      follow(native, *end);
    };
    detour = &way;
    try {
      work();
    } catch (...) {
      come_back();
      throw;
    }
    come_back();
  }

  void move(const Transfer& transfer, NativeQueue native) override {
    const Address to = transfer.to;
    const Address from = transfer.from;
    const cl_bool blocks = transfer.is_asynchronous ? CL_FALSE : CL_TRUE;
    if (transfer.kind == Transfer::upload) {
      enqueue("clEnqueueWriteBuffer", [&] {
        return api_.clEnqueueWriteBuffer(queue(native), memory_of(to), blocks, to.offset,
                                         transfer.bytes, from.pointer(), 0, nullptr,
                                         event_for_timer());
      });
    } else if (transfer.kind == Transfer::download) {
      enqueue("clEnqueueReadBuffer", [&] {
        return api_.clEnqueueReadBuffer(queue(native), memory_of(from), blocks, from.offset,
                                        transfer.bytes, to.pointer(), 0, nullptr,
                                        event_for_timer());
      });
    } else {
      enqueue("clEnqueueCopyBuffer", [&] {
        return api_.clEnqueueCopyBuffer(queue(native), memory_of(from), memory_of(to), from.offset,
                                        to.offset, transfer.bytes, 0, nullptr, nullptr);
      });
    }
  }

  void finish(NativeQueue native) override { check(api_.clFinish(queue(native)), "clFinish"); }

  void poll(NativeQueue native) override {
    const EventRef last = mark(native);
    // A driver for a CPU has better uses for the core.
    poll_until([&] { return last->is_over(); }, std::chrono::milliseconds(info().is_gpu ? 100 : 0));
    last->wait();
  }

  // A driver may find room for a buffer only at its first use.
  template <class Call>
  void enqueue(const char* function, const Call& call) {
    const auto in_turn = [&] {
      const auto turn = take_turn();
      return call();
    };
    cl_int status = in_turn();
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE) {
      wait();
      pool().trim();
      status = in_turn();
    }
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE) {
      fail(Error::no_memory, "{} has no room: arrays want {} bytes of its {}", *this,
           pool().bytes_in_use(), target().memory);
    }
    check(status, function);
  }

  void* allocate(Space space, size_t bytes) override {
    if (bytes > target().largest_allocation) {
      fail(Error::no_memory, "{} has no room for {} bytes: one buffer may have at most {}", *this,
           bytes, target().largest_allocation);
    }
    cl_int status = CL_SUCCESS;
    const cl_mem_flags flags =
        CL_MEM_READ_WRITE | (space == Space::pinned ? CL_MEM_ALLOC_HOST_PTR : 0);
    cl_mem memory = api_.clCreateBuffer(context(), flags, bytes, nullptr, &status);
    if (status != CL_SUCCESS) return nullptr;
    if (space == Space::device) return memory;
    void* address = [&] {
      const auto turn = take_turn();
      return api_.clEnqueueMapBuffer(queue(), memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                                     0, nullptr, nullptr, &status);
    }();
    if (status != CL_SUCCESS) return api_.clReleaseMemObject(memory), nullptr;
    const std::lock_guard lock(objects_mutex_);
    mapped_[address] = memory;
    return address;
  }

  void release(Space space, void* memory) noexcept override {
    if (start_.is_lost()) return;
    auto* buffer = static_cast<cl_mem>(memory);
    if (space == Space::pinned) {
      const std::lock_guard lock(objects_mutex_);
      const auto entry = mapped_.extract(memory);
      if (entry.empty()) return;
      buffer = entry.mapped();
      const auto turn = take_turn();
      if (!is_closed_) api_.clEnqueueUnmapMemObject(queue_, buffer, memory, 0, nullptr, nullptr);
    }
    api_.clReleaseMemObject(buffer);
  }

  bool builds(const Binary& program) const {
    return program && api_.clBuildProgram(program.get(), 1, &id_, options_.c_str(), nullptr,
                                          nullptr) == CL_SUCCESS;
  }

  std::string bytes_of(const Binary& program) const {
    size_t size = 0;
    api_.clGetProgramInfo(program.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
    std::string bytes(size, '\0');
    char* start = bytes.data();
    const bool has_them = api_.clGetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof start,
                                                &start, nullptr) == CL_SUCCESS;
    return has_them ? bytes : "";
  }

  Binary build(const std::string& source) {
    const DiskCache cache(DiskCache::user_folder());
    const std::string recipe =
        text("OpenCL {} {} {}\n{}", info().name, info().toolkit, options_, source);
    if (const auto bytes = cache.find(recipe)) {
      const size_t size = bytes->size();
      const auto* start = reinterpret_cast<const unsigned char*>(bytes->data());
      Binary program(
          api_.clCreateProgramWithBinary(context(), 1, &id_, &size, &start, nullptr, nullptr),
          api_.clReleaseProgram);
      if (builds(program)) return program;
    }
    note_compiling("the OpenCL driver");
    const char* start = source.c_str();
    cl_int status = CL_SUCCESS;
    Binary program(api_.clCreateProgramWithSource(context(), 1, &start, nullptr, &status),
                   api_.clReleaseProgram);
    check(status, "clCreateProgramWithSource");
    const auto log = [&] {
      return query_text(api_.clGetProgramBuildInfo, "clGetProgramBuildInfo", program.get(), id_,
                        CL_PROGRAM_BUILD_LOG);
    };
    if (!builds(program))
      fail(Error::driver, "{} ({}) did not compile a kernel: {}", info().name, info().toolkit,
           log());
    if (settings().shows_build_logs) note("{} built a kernel. {}", info().name, log());
    cache.keep(recipe, bytes_of(program));
    return program;
  }

  std::unique_ptr<Program> compile(const ir::Kernel& kernel) override {
    const Compiling compiling;
    auto function = std::make_unique<Function>(kernels_);
    function->threads = kernel.threads;
    function->parameters = kernel.parameters;
    function->spills = kernel.parameters.size() > most_parameters_;
    const std::string source = source_of(kernel, function->spills);
    note_source(source, "cl");
    cl_int status = CL_SUCCESS;
    function->handle =
        api_.clCreateKernel(build(source).get(), ("kiln_" + kernel.name).c_str(), &status);
    check(status, "clCreateKernel");
    kernels_->add(function->handle);
    size_t threads = 0;
    status = api_.clGetKernelWorkGroupInfo(function->handle, id_, CL_KERNEL_WORK_GROUP_SIZE,
                                           sizeof threads, &threads, nullptr);
    if (status == CL_SUCCESS && threads > 0 && threads < function->threads)
      throw TooManyThreads(static_cast<int>(std::bit_floor(threads)));
    return function;
  }

  void run(const Launch& launch) override {
    if (launch.timer != nullptr && detour == nullptr)
      return run_timed(launch.queue, *launch.timer, [&] { run(launch); });
    const auto& function = static_cast<const Function&>(launch.program);
    require_open();
    const size_t total = launch.groups * function.threads;
    if (has_small_addresses_ && total > UINT32_MAX) {
      fail(Error::size, "{} counts in 32 bits, and this work needs {} threads", *this, total);
    }
    const std::lock_guard lock(function.mutex);
    // A driver for a CPU compiles again, on its own threads, when it learns the size of a launch.
    std::optional<Compiling> compiling;
    if (!info().is_gpu && !function.launched_widths[std::bit_width(total)]) compiling.emplace();
    cl_uint next = 0;
    const auto set = [&](size_t size, const void* value) {
      check(api_.clSetKernelArg(function.handle, next++, size, value), "clSetKernelArg");
    };
    for (size_t position = 0; position < launch.arguments.size(); ++position) {
      const ir::Parameter& parameter = function.parameters[position];
      if (parameter.is_pointer || !function.spills)
        set(parameter.is_pointer ? sizeof(cl_mem) : size_of(parameter.type),
            &launch.arguments[position]);
    }
    // The driver keeps a released buffer until the launch is over.
    std::unique_ptr<_cl_mem, decltype(::clReleaseMemObject)*> scalars(nullptr,
                                                                      api_.clReleaseMemObject);
    if (function.spills) {
      cl_int status = CL_SUCCESS;
      cl_mem memory = api_.clCreateBuffer(context(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                          launch.arguments.size_bytes(),
                                          const_cast<uint64_t*>(launch.arguments.data()), &status);
      check(status, "clCreateBuffer");
      scalars.reset(memory);
      set(sizeof(cl_mem), &memory);
    }
    enqueue("clEnqueueNDRangeKernel", [&] {
      return api_.clEnqueueNDRangeKernel(queue(launch.queue), function.handle, 1, nullptr, &total,
                                         &function.threads, 0, nullptr, event_for_timer());
    });
    check(api_.clFlush(queue(launch.queue)), "clFlush");
    if (compiling) finish(launch.queue);
    function.launched_widths.set(std::bit_width(total));
  }

  bool run(const Gemm& gemm) override {
    const auto turn = take_turn();
    return hardware_.platform.is_from_loader && multiply_with_clblast(gemm, queue());
  }

  DriverStart start_;
  Hardware hardware_;
  Api api_;
  cl_device_id id_;
  size_t most_parameters_;
  bool has_small_addresses_;
  bool takes_turns_;
  std::string options_ = "-w";
  cl_context context_;
  cl_command_queue queue_;
  std::atomic<bool> is_closed_ = false;
  std::mutex objects_mutex_;
  std::mutex turn_mutex_;
  std::shared_ptr<Kernels> kernels_ = std::make_shared<Kernels>(api_);
  std::unordered_map<void*, cl_mem> mapped_;
  std::unordered_map<cl_command_queue, cl_command_queue> twins_;
};

}  // namespace

Devices open_devices(std::vector<std::string>& skipped) {
#ifdef __linux__
  // PoCL looks for ld on PATH alone, and aborts without it. This is what an unset PATH means.
  if (!environment("PATH")) setenv("PATH", "/bin:/usr/bin", 0);
#endif
  Devices devices;
  for (Candidate& candidate : list_hardware(skipped)) {
    candidate.info.index = static_cast<int>(devices.size());
    try {
      devices.push_back(std::make_unique<OpenClDevice>(candidate.hardware, candidate.info));
    } catch (const Failure& failure) {
      skipped.push_back(text("the device {} was skipped: {}", candidate.info.name, failure.what()));
    }
  }
  if (devices.empty()) fail(Error::driver, "no device is usable");
  return devices;
}

std::unique_ptr<Device> device_over(const NativeHandles& handles) {
  Hardware hardware = {{api_of(handles.device)}, static_cast<cl_device_id>(handles.device)};
  hardware.platform.id = hardware.number<cl_platform_id>(CL_DEVICE_PLATFORM);
  auto* queue = static_cast<cl_command_queue>(handles.queue);
  if (queue != nullptr)
    check_queue(hardware.platform.api, queue, handles.context, handles.device, "que");
  return std::make_unique<OpenClDevice>(hardware, info_of(hardware),
                                        static_cast<cl_context>(handles.context), queue);
}

}  // namespace kiln::opencl
