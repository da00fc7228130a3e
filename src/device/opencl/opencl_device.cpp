#include "device/opencl/opencl_device.h"

#include <bit>

#include "base/disk_cache.h"
#include "base/error.h"
#include "base/settings.h"
#include "device/opencl/platforms.h"
#include "device/opencl/source.h"

namespace kiln::opencl {
namespace {

// Larger groups gain nothing without sub-groups, and many drivers refuse them for real kernels.
constexpr size_t most_lanes = 256;

struct Hardware {
  Platform platform;
  cl_device_id id;

  template <class T>
  T number(cl_device_info what) const {
    T value{};
    check(platform.api.clGetDeviceInfo(id, what, sizeof value, &value, nullptr), "clGetDeviceInfo");
    return value;
  }

  std::string words(cl_device_info what) const {
    return query_text(platform.api.clGetDeviceInfo, "clGetDeviceInfo", id, what);
  }
  bool has(const std::string& extension) const {
    return std::ranges::count(split(words(CL_DEVICE_EXTENSIONS), ' '), extension) > 0;
  }
  bool is(cl_device_type type) const {
    return (number<cl_device_type>(CL_DEVICE_TYPE) & type) != 0;
  }
};

struct Function : Program {
  cl_kernel handle = nullptr;
  size_t lanes = 0;
  std::vector<ir::Parameter> parameters;
  bool spills = false;
  mutable std::mutex mutex;  // Arguments are set on the kernel itself.
};

DeviceInfo info_of(const Hardware& hardware, const std::string& platform_name) {
  const std::string version = hardware.words(CL_DEVICE_VERSION);
  if (version.starts_with("OpenCL 1.0"))
    fail(Error::driver, "it has {}, and 1.1 is needed", version);
  if (hardware.number<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE)
    fail(Error::driver, "it has no compiler");
  if (hardware.number<cl_bool>(CL_DEVICE_ENDIAN_LITTLE) == CL_FALSE)
    fail(Error::driver, "it is big-endian");
  if (hardware.words(CL_DEVICE_PROFILE) != "FULL_PROFILE" && !hardware.has("cles_khr_int64")) {
    fail(Error::driver, "it has no 64-bit integers");
  }
  const size_t lanes =
      std::min(hardware.number<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE),
               hardware.number<std::array<size_t, 16>>(CL_DEVICE_MAX_WORK_ITEM_SIZES)[0]);
  const std::vector<std::string> version_words = split(version, ' ');
  return {.backend = Backend::opencl,
          .style = Style::threads,
          .name = hardware.words(CL_DEVICE_NAME),
          .toolkit = text("{} {}", platform_name, hardware.words(CL_DRIVER_VERSION)),
          .architecture = version_words.size() > 1 ? version_words[1] : version,
          .memory = hardware.number<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE),
          .has_doubles = hardware.has("cl_khr_fp64"),
          .is_gpu = hardware.is(CL_DEVICE_TYPE_GPU),
          .max_lanes = static_cast<int>(std::bit_floor(std::clamp<size_t>(lanes, 1, most_lanes)))};
}

cl_mem memory_of(Address address) { return static_cast<cl_mem>(address.memory); }

class OpenClDevice final : public Device {
 public:
  OpenClDevice(const Hardware& hardware, DeviceInfo info)
      : Device(std::move(info)),
        api_(hardware.platform.api),
        id_(hardware.id),
        largest_buffer_(hardware.number<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
        most_parameters_(hardware.number<size_t>(CL_DEVICE_MAX_PARAMETER_SIZE) / sizeof(uint64_t)),
        has_small_addresses_(hardware.number<cl_uint>(CL_DEVICE_ADDRESS_BITS) < 64) {
    const bool divides_exactly = (hardware.number<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) &
                                  CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    if (divides_exactly && this->info().architecture != "1.1")
      options_ += " -cl-fp32-correctly-rounded-divide-sqrt";

    const std::array<cl_context_properties, 3> properties = {
        CL_CONTEXT_PLATFORM, std::bit_cast<cl_context_properties>(hardware.platform.id), 0};
    cl_int status = CL_SUCCESS;
    context_ = api_.clCreateContext(properties.data(), 1, &id_, nullptr, nullptr, &status);
    check(status, "clCreateContext");
    queue_ = api_.clCreateCommandQueue(context_, id_, 0, &status);
    if (status != CL_SUCCESS) api_.clReleaseContext(context_);
    check(status, "clCreateCommandQueue");
  }

  void upload(Address to, const void* from, size_t bytes) override {
    enqueue("clEnqueueWriteBuffer", [&] {
      return api_.clEnqueueWriteBuffer(queue_, memory_of(to), CL_TRUE, to.offset, bytes, from, 0,
                                       nullptr, nullptr);
    });
  }

  void download(void* to, Address from, size_t bytes) override {
    enqueue("clEnqueueReadBuffer", [&] {
      return api_.clEnqueueReadBuffer(queue_, memory_of(from), CL_TRUE, from.offset, bytes, to, 0,
                                      nullptr, nullptr);
    });
  }

  void copy(Address to, Address from, size_t bytes) override {
    enqueue("clEnqueueCopyBuffer", [&] {
      return api_.clEnqueueCopyBuffer(queue_, memory_of(from), memory_of(to), from.offset,
                                      to.offset, bytes, 0, nullptr, nullptr);
    });
  }

  void wait() override { check(api_.clFinish(queue_), "clFinish"); }

 private:
  using Binary = std::unique_ptr<_cl_program, decltype(::clReleaseProgram)*>;

  // A driver may find room for a buffer only at its first use.
  template <class Call>
  void enqueue(const char* function, const Call& call) {
    cl_int status = call();
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE) {
      wait();
      pool().trim();
      status = call();
    }
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE) {
      fail(Error::no_memory, "{} has no room: arrays want {} bytes of its {}", *this,
           pool().use().bytes_in_use, info().memory);
    }
    check(status, function);
  }

  void* allocate(size_t bytes) override {
    if (bytes > largest_buffer_) {
      fail(Error::no_memory, "{} has no room for {} bytes: one buffer may have at most {}", *this,
           bytes, largest_buffer_);
    }
    cl_int status = CL_SUCCESS;
    cl_mem memory = api_.clCreateBuffer(context_, CL_MEM_READ_WRITE, bytes, nullptr, &status);
    return status == CL_SUCCESS ? memory : nullptr;
  }

  void release(void* memory) noexcept override {
    api_.clReleaseMemObject(static_cast<cl_mem>(memory));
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
          api_.clCreateProgramWithBinary(context_, 1, &id_, &size, &start, nullptr, nullptr),
          api_.clReleaseProgram);
      if (builds(program)) return program;
    }
    note_compiling("the OpenCL driver");
    const char* start = source.c_str();
    cl_int status = CL_SUCCESS;
    Binary program(api_.clCreateProgramWithSource(context_, 1, &start, nullptr, &status),
                   api_.clReleaseProgram);
    check(status, "clCreateProgramWithSource");
    if (!builds(program)) {
      fail(Error::driver, "{} ({}) did not compile a kernel: {}", info().name, info().toolkit,
           query_text(api_.clGetProgramBuildInfo, "clGetProgramBuildInfo", program.get(), id_,
                      CL_PROGRAM_BUILD_LOG));
    }
    cache.keep(recipe, bytes_of(program));
    return program;
  }

  std::unique_ptr<Program> compile(const ir::Kernel& kernel) override {
    auto function = std::make_unique<Function>();
    function->lanes = kernel.lanes;
    function->parameters = kernel.parameters;
    function->spills = kernel.parameters.size() > most_parameters_;
    const std::string source = source_of(kernel, function->spills);
    if (debugging(Debug::source)) log_line(source);
    cl_int status = CL_SUCCESS;
    function->handle =
        api_.clCreateKernel(build(source).get(), ("kiln_" + kernel.name).c_str(), &status);
    check(status, "clCreateKernel");
    size_t lanes = 0;
    status = api_.clGetKernelWorkGroupInfo(function->handle, id_, CL_KERNEL_WORK_GROUP_SIZE,
                                           sizeof lanes, &lanes, nullptr);
    if (status == CL_SUCCESS && lanes > 0 && lanes < function->lanes) {
      api_.clReleaseKernel(function->handle);
      throw TooManyLanes(static_cast<int>(std::bit_floor(lanes)));
    }
    return function;
  }

  void run(const Launch& launch) override {
    const auto& function = static_cast<const Function&>(launch.program);
    const size_t total = launch.groups * function.lanes;
    if (has_small_addresses_ && total > UINT32_MAX) {
      fail(Error::size, "{} counts in 32 bits, and this work needs {} lanes", *this, total);
    }
    const std::lock_guard lock(function.mutex);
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
      cl_mem memory = api_.clCreateBuffer(context_, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                          launch.arguments.size_bytes(),
                                          const_cast<uint64_t*>(launch.arguments.data()), &status);
      check(status, "clCreateBuffer");
      scalars.reset(memory);
      set(sizeof(cl_mem), &memory);
    }
    enqueue("clEnqueueNDRangeKernel", [&] {
      return api_.clEnqueueNDRangeKernel(queue_, function.handle, 1, nullptr, &total,
                                         &function.lanes, 0, nullptr, nullptr);
    });
    check(api_.clFlush(queue_), "clFlush");
  }

  bool run(const Gemm& /*gemm*/) override { return false; }

  Api api_;
  cl_device_id id_;
  size_t largest_buffer_;
  size_t most_parameters_;
  bool has_small_addresses_;
  std::string options_ = "-w";
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
};

struct Candidate {
  Hardware hardware;
  DeviceInfo info;
  int rank;
};

cl_device_type type_named(const std::string& name, cl_device_type otherwise) {
  if (name.empty()) return otherwise;
  return name == "cpu"   ? CL_DEVICE_TYPE_CPU
         : name == "gpu" ? CL_DEVICE_TYPE_GPU
                         : CL_DEVICE_TYPE_ACCELERATOR;
}

void list_devices(const Platform& platform, std::vector<Candidate>& candidates,
                  std::vector<std::string>& skipped) {
  std::string name = "without a name";
  try {
    name = query_text(platform.api.clGetPlatformInfo, "clGetPlatformInfo", platform.id,
                      CL_PLATFORM_NAME);
    const cl_device_type visible = type_named(settings().opencl_type, CL_DEVICE_TYPE_ALL);
    cl_uint count = 0;
    check(platform.api.clGetDeviceIDs(platform.id, visible, 0, nullptr, &count), "clGetDeviceIDs");
    std::vector<cl_device_id> ids(count);
    check(platform.api.clGetDeviceIDs(platform.id, visible, count, ids.data(), nullptr),
          "clGetDeviceIDs");
    for (size_t number = 0; number < ids.size(); ++number) {
      const Hardware hardware = {platform, ids[number]};
      try {
        const bool is_preferred =
            hardware.is(type_named(settings().opencl_preferred_type, CL_DEVICE_TYPE_GPU));
        const bool shares_memory =
            hardware.number<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE;
        candidates.push_back(
            {hardware, info_of(hardware, name), (is_preferred ? 0 : 2) + (shares_memory ? 1 : 0)});
      } catch (const Failure& failure) {
        skipped.push_back(
            text("device {} of the platform {} was skipped: {}", number, name, failure.what()));
      }
    }
  } catch (const Failure& failure) {
    skipped.push_back(text("the platform {} was skipped: {}", name, failure.what()));
  }
}

}  // namespace

Devices open_devices(std::vector<std::string>& skipped) {
  std::vector<Candidate> candidates;
  for (const Platform& platform : find_platforms(skipped))
    list_devices(platform, candidates, skipped);
  std::ranges::stable_sort(candidates, {}, &Candidate::rank);
  Devices devices;
  for (Candidate& candidate : candidates) {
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

}  // namespace kiln::opencl
