#include "device/cuda/cuda_device.h"

#include "base/error.h"
#include "base/settings.h"
#include "device/cuda/blas.h"
#include "device/cuda/compiler.h"
#include "device/cuda/source.h"

namespace kiln::cuda {
namespace {

constexpr int oldest_driver = 11000;

// The driver and the compiler, which all devices share.
class Runtime {
 public:
  template <class Function, class... Arguments>
  void call(const Function& function, Arguments... arguments) const {
    check(function(arguments...), function.name());
  }

  void check(int status, const char* function) const {
    if (status == 0) return;
    const char* name = "an unknown error";
    const char* explanation = "the driver does not explain it";
    if (const char* known = nullptr; driver.error_name(status, &known) == 0) name = known;
    if (const char* known = nullptr; driver.error_text(status, &known) == 0) explanation = known;
    fail(status == Driver::out_of_memory ? Error::no_memory : Error::driver,
         "{} in {} gave {} ({}): {}", function, library_.path(), name, status, explanation);
  }

 private:
  int start() const {
    call(driver.init, 0);
    int found = 0;
    call(driver.version, &found);
    if (found < oldest_driver) {
      fail(Error::driver, "the driver supports CUDA {}.{}, and 11.0 is needed. Update the driver",
           found / 1000, found % 1000 / 10);
    }
    return found;
  }

  Library library_ =
      Library::require("the NVIDIA driver", {"libcuda.so.1"},
                       "Install it if this machine has an NVIDIA GPU", {"/usr/lib/wsl/lib"});

 public:
  const Driver driver{&library_};
  const int version = start();
  const Compiler compiler{version};
};

struct Function : Program {
  void* handle = nullptr;
  unsigned lanes = 0;
};

void* pointer(Address address) { return static_cast<char*>(address.memory) + address.offset; }

class CudaDevice final : public Device {
 public:
  CudaDevice(std::shared_ptr<const Runtime> runtime, DeviceInfo info, int handle, int capability)
      : Device(std::move(info)),
        runtime_(std::move(runtime)),
        driver_(runtime_->driver),
        handle_(handle),
        capability_(capability) {}

  void upload(Address to, const void* from, size_t bytes) override {
    runtime_->call(driver_.upload, pointer(to), from, bytes, enter());
    wait();
  }
  void download(void* to, Address from, size_t bytes) override {
    runtime_->call(driver_.download, to, pointer(from), bytes, enter());
    wait();
  }
  void copy(Address to, Address from, size_t bytes) override {
    runtime_->call(driver_.copy, pointer(to), pointer(from), bytes, enter());
  }
  void wait() override { runtime_->call(driver_.wait_for_stream, enter()); }

 private:
  // Makes this device the thread's, and returns its stream. The context is slow to create, so
  // listing devices does not.
  void* enter() {
    if (stream_.load(std::memory_order_acquire) == nullptr) {
      const std::lock_guard lock(start_mutex_);
      if (stream_ == nullptr) {
        runtime_->call(driver_.retain_context, &context_, handle_);
        runtime_->call(driver_.set_context, context_);
        void* stream = nullptr;
        runtime_->call(driver_.create_stream, &stream, Driver::default_stream_flags);
        stream_ = stream;
      }
    }
    runtime_->call(driver_.set_context, context_);
    return stream_;
  }

  void* allocate(size_t bytes) override {
    enter();
    void* memory = nullptr;
    const int status = driver_.allocate(&memory, bytes);
    if (status == Driver::out_of_memory) return nullptr;
    runtime_->check(status, driver_.allocate.name());
    return memory;
  }

  void release(void* memory) noexcept override {
    driver_.set_context(context_);
    driver_.wait_for_stream(stream_);
    driver_.release(memory);
  }

  std::unique_ptr<Program> compile(const ir::Kernel& kernel) override {
    const std::string source = source_of(kernel);
    if (debugging(Debug::source)) log_line(source);
    const std::string binary = runtime_->compiler.compile(source, capability_);
    enter();
    void* module = nullptr;
    runtime_->call(driver_.load_module, &module, binary.c_str());
    auto function = std::make_unique<Function>();
    runtime_->call(driver_.find_function, &function->handle, module,
                   ("kiln_" + kernel.name).c_str());
    function->lanes = kernel.lanes;
    return function;
  }

  void run(const Launch& launch) override {
    const auto& function = static_cast<const Function&>(launch.program);
    // A narrower parameter is the first bytes of its word.
    std::vector<void*> arguments(launch.arguments.size());
    for (size_t position = 0; position < arguments.size(); ++position) {
      arguments[position] = const_cast<uint64_t*>(&launch.arguments[position]);
    }
    runtime_->call(driver_.launch, function.handle, static_cast<unsigned>(launch.groups), 1, 1,
                   function.lanes, 1, 1, 0, enter(), arguments.data(), nullptr);
  }

  bool run(const Gemm& gemm) override { return blas_.multiply(gemm, enter(), runtime_->version); }

  std::shared_ptr<const Runtime> runtime_;
  const Driver& driver_;
  int handle_;
  int capability_;
  std::mutex start_mutex_;
  void* context_ = nullptr;
  std::atomic<void*> stream_ = nullptr;
  Blas blas_;
};

std::unique_ptr<Device> open_device(const std::shared_ptr<const Runtime>& runtime, int index) {
  const Driver& driver = runtime->driver;
  int handle = 0;
  int major = 0;
  int minor = 0;
  size_t memory = 0;
  std::array<char, 256> name{};
  runtime->call(driver.device, &handle, index);
  runtime->call(driver.device_name, name.data(), static_cast<int>(name.size()) - 1, handle);
  runtime->call(driver.device_attribute, &major, Driver::capability_major, handle);
  runtime->call(driver.device_attribute, &minor, Driver::capability_minor, handle);
  runtime->call(driver.device_memory, &memory, handle);
  DeviceInfo info = {.backend = Backend::cuda,
                     .index = index,
                     .style = Style::threads,
                     .name = name.data(),
                     .toolkit = text("v{}", runtime->compiler.version()),
                     .architecture = text("{}.{}", major, minor),
                     .memory = memory};
  return std::make_unique<CudaDevice>(runtime, std::move(info), handle, 10 * major + minor);
}

}  // namespace

std::vector<std::unique_ptr<Device>> open_devices() {
  const auto runtime = std::make_shared<const Runtime>();
  int count = 0;
  runtime->call(runtime->driver.device_count, &count);
  if (count == 0) fail(Error::driver, "the NVIDIA driver sees no GPU");
  std::vector<std::unique_ptr<Device>> devices;
  devices.reserve(count);
  for (int index = 0; index < count; ++index) devices.push_back(open_device(runtime, index));
  return devices;
}

}  // namespace kiln::cuda
