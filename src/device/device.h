// What a back end supplies: memory, copies, "compile this kernel" and "launch it".
// Work on one device runs in the order it was submitted.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <stdexcept>
#include <string>
#include <unordered_map>

#include "base/shape.h"
#include "device/pool.h"
#include "ir/kernel.h"

namespace kiln {

// The values are those of af_backend.
enum class Backend { cpu = 1, cuda = 2, opencl = 4 };
const char* describe(Backend backend);

// How a device likes its kernels. The schedules know nothing else about it.
enum class Style {
  blocks,   // A few cores, each running a wide group one instruction at a time.
  threads,  // Thousands of independent lanes that want coalesced, wide accesses.
};

struct DeviceInfo {
  Backend backend = Backend::cpu;
  int index = 0;  // Among its back end's devices.
  Style style = Style::blocks;
  std::string name;
  std::string toolkit;
  std::string architecture;
  size_t memory = 0;
  bool has_doubles = true;
  bool is_gpu = false;
  int max_lanes = 4096;  // In a work-group; a power of two.
  std::string remark;    // Anything that its user should know.
};

// A place in device memory. The two parts stay apart because `memory` may be an opaque handle.
struct Address {
  void* memory;
  size_t offset = 0;
};

// A compiled kernel. It lives as long as its device.
struct Program {
  virtual ~Program() = default;
  std::string name;
};

// Thrown by a device that cannot run this kernel in groups so large, though it can others.
struct TooManyLanes : std::runtime_error {
  explicit TooManyLanes(int most)
      : std::runtime_error("a kernel has too many lanes for the device"), most(most) {}
  int most;
};

struct Launch {
  const Program& program;
  Index groups;
  std::span<const uint64_t> arguments;  // A scalar's bits or a buffer's `memory`, per parameter.
  Index bytes;                          // Roughly how much it reads and writes.
};

enum class MatrixForm { plain, transposed, adjoint };

// out = lhs * rhs for each of `batches` column-major matrices.
struct Gemm {
  struct Matrix {
    Address address;
    Index leading;
    Index batch_stride;
    MatrixForm form = MatrixForm::plain;
  };
  DType type;
  Index rows, columns, depth, batches;
  Matrix lhs, rhs, out;
};

class Device {
 public:
  explicit Device(DeviceInfo info) : info_(std::move(info)), pool_(*this) {}
  virtual ~Device() = default;

  const DeviceInfo& info() const { return info_; }
  Pool& pool() { return pool_; }

  // Compiles the kernel unless this device has seen it before.
  const Program& program(const ir::Kernel& kernel);
  void launch(const Launch& launch);
  // False if the device has no tuned routine for this product.
  bool multiply(const Gemm& gemm);

  uint64_t compilations() const { return compilations_; }
  uint64_t launches() const { return launches_; }

  // The host's memory may be reused as soon as these return.
  virtual void upload(Address to, const void* from, size_t bytes) = 0;
  virtual void download(void* to, Address from, size_t bytes) = 0;
  virtual void copy(Address to, Address from, size_t bytes) = 0;
  virtual void wait() = 0;

 protected:
  friend class Pool;
  virtual void* allocate(size_t bytes) = 0;  // Null if there is no room.
  virtual void release(void* memory) noexcept = 0;
  virtual std::unique_ptr<Program> compile(const ir::Kernel& kernel) = 0;
  virtual void run(const Launch& launch) = 0;
  virtual bool run(const Gemm& gemm) = 0;

 private:
  DeviceInfo info_;
  Pool pool_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::unique_ptr<Program>> programs_;
  std::atomic<uint64_t> compilations_ = 0;
  std::atomic<uint64_t> launches_ = 0;
};

using Devices = std::vector<std::unique_ptr<Device>>;

std::string describe(const Device& device);

// For back ends, when a kernel is not in the disk cache.
void note_compiling(const char* compiler);
// For back ends, when a library of tuned routines is no use. KILN_STRICT=1 makes that an error.
void note_slow_path(const char* work, const std::string& cause);

}  // namespace kiln
