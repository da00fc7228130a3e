// What a back end supplies: memory, copies, "compile this kernel" and "launch it".
// Work on one device gives the results that it would in the order it was submitted.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <stdexcept>
#include <string>
#include <unordered_map>

#include "ir/kernel.h"
#include "runtime/backend.h"
#include "runtime/fault_log.h"
#include "runtime/footprint.h"
#include "runtime/library_call.h"
#include "runtime/pool.h"
#include "runtime/program_cache.h"
#include "runtime/recorder.h"
#include "runtime/stream_order.h"
#include "runtime/target.h"

namespace kiln {

namespace cpu {
struct Routines;
}

struct DeviceInfo {
  Backend backend = Backend::cpu;
  int index = 0;    // Among its back end's devices.
  int ordinal = 0;  // CUDA's number for it.
  std::string name;
  std::string toolkit;
  std::string architecture;
  bool is_gpu = false;  // An OpenCL CPU is none, though it gets a GPU's schedules.
  std::string remark;   // Anything that its user should know.
  Target target;
};

// Thrown by a device that cannot run this kernel in groups so large, though it can others.
struct TooManyThreads : std::runtime_error {
  explicit TooManyThreads(int most)
      : std::runtime_error("a kernel has too many threads for the device"), most(most) {}
  int most;
};

struct Launch {
  const Program& program;
  Index groups;
  std::span<const uint64_t> arguments;  // A scalar's bits or a buffer's `memory`, per parameter.
  Index bytes;                          // Roughly how much it reads and writes.
  double work = 0;                      // In instructions, if its loops' lengths are known.
  bool updates_in_place = false;        // So it must not be interrupted half way.
  const Footprint* footprint = nullptr;
  const Activity* activity = nullptr;  // What a profile should say, if more is known than this.
  // The device fills in these two.
  NativeQueue queue = nullptr;
  const TimerRef* timer = nullptr;
};

// What a program needs to run its own work beside Kiln's. Each back end fills in those it has.
struct NativeHandles {
  void* context = nullptr;
  void* queue = nullptr;
  void* device = nullptr;
  int kind = 0;  // OpenCL's type of device.
  std::string platform;
};

// Of which of those the caller gets a reference.
enum class Retain { nothing, context, queue };

class Device {
 public:
  explicit Device(DeviceInfo info) : info_(std::move(info)) {}
  virtual ~Device() = default;

  const DeviceInfo& info() const { return info_; }
  const Target& target() const { return info_.target; }
  void renumber(int index) { info_.index = index; }
  Pool& pool(Space space = Space::device) { return space == Space::device ? pool_ : pinned_pool_; }

  FaultLog& faults() { return faults_; }
  StreamOrder& order() { return order_; }
  const StreamOrder& order() const { return order_; }

  // Compiles the kernel unless this device still has it.
  ProgramRef program(const ir::Kernel& kernel);
  // The same, but that may go on in the background, and so fail at a later call.
  ProgramRef program_soon(const ir::Kernel& kernel);
  void launch(const Launch& launch);

  // False if the device has no vendor library for this work.
  template <class Work>
  bool perform(const Work& work) {
    return count_if_done([&] { return run(work); }, [&] { return summary_of(work); });
  }

  // These give a kernel's very bits. Null unless kernels run on the host.
  virtual const cpu::Routines* host_routines() const { return nullptr; }

  // Opens every vendor library now, so that their records exist.
  virtual void open_vendor_libraries() {}
  // Whether it should be given matrices of this size, and all but general eigenproblems on them.
  virtual bool factorizes(Index /*rows*/, Index /*columns*/) { return false; }

  uint64_t compilations() const { return compilations_; }
  uint64_t launches() const { return launches_; }
  // For work that the host has done in a kernel's place.
  void count_launch() { ++launches_; }
  // Whether work may wait, as it must not if the program could see that or has its own to follow.
  bool may_defer() { return !shares_queue && pool().has_own_manager(); }

  // `wait` and `download` for a user: these can be interrupted, and raise kernels' faults.
  void synchronize();
  void synchronize(NativeQueue queue);
  void read(void* to, Address from, size_t bytes);

  // These use the thread's stream. The host's memory may be reused as soon as they return.
  void upload(Address to, const void* from, size_t bytes);
  void download(void* to, Address from, size_t bytes);
  void copy(Address to, Address from, size_t bytes);
  // An upload or a download for which the host need not wait. `owner` is kept until it is over.
  void start_transfer(Transfer transfer, std::shared_ptr<void> owner);
  // False if the driver cannot copy straight from that device. Otherwise the copy is over.
  bool copy_from_peer(Address to, Device& source, Address from, size_t bytes);

  // For every stream, or for one.
  void wait();
  void wait(NativeQueue queue);
  // Returns once the driver has all work so far, for the program's own to follow.
  virtual void submit_all() {}
  // Whether launches in the host's memory have yet to run. Only other launches may touch it then.
  bool has_backlog() const { return has_backlog_; }
  void catch_up() {
    if (has_backlog_) submit_all();
  }
  // Null if all its work so far is over, which is only so on a device with one queue.
  virtual EventRef mark(NativeQueue queue) = 0;
  // Later work in the queue waits for that event of this device.
  virtual void follow(NativeQueue /*queue*/, const Event& /*event*/) {}
  // A new queue, or else the program's own. Null if the device can have no more.
  virtual std::shared_ptr<void> open_queue(NativeQueue /*given*/) { return nullptr; }
  virtual TimerRef new_timer() { return std::make_shared<HostTimer>(); }

  // Makes it the thread's own for the vendor's runtime, as `native_handles` does too.
  virtual void make_current() {}
  virtual NativeHandles native_handles(Retain /*retain*/ = Retain::nothing) { return {}; }
  // Fails if it can tell that this memory is not the device's.
  virtual void check_foreign(Block /*block*/) {}
  // Lets go of a context that the user gave. Later work fails.
  virtual void close() {}

  // Whether f32 products may round their factors to TF32.
  std::atomic<bool> allows_tf32 = false;
  // With either the program might queue work of its own, which counts on the order of Kiln's.
  std::atomic<int> exposures = 0;  // Buffers whose addresses it has.
  std::atomic<bool> shares_queue = false;

 protected:
  friend class Pool;
  friend class StreamOrder;
  virtual void* allocate(Space space, size_t bytes) = 0;  // Null if there is no room.
  virtual void release(Space space, void* memory) noexcept = 0;
  virtual void move(const Transfer& transfer, NativeQueue queue) = 0;
  virtual bool move_from_peer(const Transfer& /*transfer*/, Device& /*source*/,
                              NativeQueue /*queue*/) {
    return false;
  }
  virtual void finish(NativeQueue queue) = 0;
  // The same, by `poll_until`.
  virtual void poll(NativeQueue queue) { finish(queue); }
  // Times whatever `work` puts in that queue. The timer is this device's.
  virtual void run_timed(NativeQueue queue, const TimerRef& timer,
                         const std::function<void()>& work);
  virtual std::unique_ptr<Program> compile(const ir::Kernel& kernel) = 0;
  virtual void run(const Launch& launch) = 0;
  // These go to the device's own queue, since a library's handles and workspaces are shared.
  virtual bool run(const Gemm& /*gemm*/) { return false; }
  virtual bool run(const Sort& /*sort*/) { return false; }
  virtual bool run(const Algebra& /*work*/) { return false; }
  virtual bool run(const Fft& /*fft*/) { return false; }
  virtual bool run(const SparseProduct& /*product*/) { return false; }
  virtual bool run(const Recurrence& /*recurrence*/) { return false; }
  virtual bool run(const Correlation& /*work*/) { return false; }
  virtual bool run(const Attention& /*work*/) { return false; }

  std::atomic<bool> has_backlog_ = false;

 private:
  bool count_if_done(const std::function<bool()>& work, const std::function<CallSummary()>& sum_up);
  void run_observed(Launch launch);
  void move_in_order(const Transfer& transfer, bool is_for_user);
  void wait_for_user(NativeQueue queue);

  DeviceInfo info_;
  Pool pool_{*this, Space::device};
  Pool pinned_pool_{*this, Space::pinned};
  FaultLog faults_{*this};
  StreamOrder order_{*this};
  ProgramCache programs_;
  std::atomic<uint64_t> compilations_ = 0;
  std::atomic<uint64_t> launches_ = 0;
};

// Memory that a library uses on the device's own queue, for as long as this lives.
class Workspace {
 public:
  Workspace(Device& device, int64_t count, int element_size);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  void* memory() const { return buffer_.memory(); }

 private:
  StreamOrder& order_;
  Buffer buffer_;
};

using Devices = std::vector<std::unique_ptr<Device>>;

std::string describe(const Device& device);

// For back ends, when a kernel is not in the disk cache.
void note_compiling(const char* compiler);
// For back ends, with the source of each new kernel.
void note_source(const std::string& source, const char* extension);
// For back ends, when a vendor library is no use. KILN_STRICT=1 makes that an error.
void note_slow_path(const char* work, const std::string& cause);

}  // namespace kiln
