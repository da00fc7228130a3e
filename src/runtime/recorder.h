// Records what Kiln does, for a profile (src/profile).
//
// Everything is counted, and the host's work is all timed. A device's short work is timed only now
// and then, since its events would cost more than it does, and the rest is estimated from that.
#pragma once

#include <deque>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/dtype.h"
#include "base/error.h"
#include "base/shape.h"
#include "runtime/event.h"
#include "runtime/origin.h"
#include "runtime/timer.h"

namespace kiln {

class Device;

enum class ActivityKind : uint8_t {
  // A device's work.
  kernel,
  library,
  transfer,  // One for which the host does not wait.
  // The host's.
  upload,
  download,
  read,  // Of a few values, so it is mostly a wait.
  wait,
  compile,
  load,
  fallback,
  background,  // Compiling, on another thread.
};

constexpr bool is_device_work(ActivityKind kind) { return kind <= ActivityKind::transfer; }
const char* describe(ActivityKind kind);

struct Activity {
  ActivityKind kind;
  std::string_view name;
  Device* device = nullptr;
  WorkSize size{};
  const Origin* origin = current_origin();
  std::span<const Origin* const> fused{};  // Those of the other operations in a kernel.
  NativeQueue queue = nullptr;
};

// The activities that have one kind, name, origin and device, and about one size.
struct Totals {
  ActivityKind kind;
  std::string name;
  Device* device;
  const Origin* origin;
  std::vector<const Origin*> fused;
  DType type;
  Index calls = 0, timed_calls = 0;
  double bytes = 0, operations = 0;
  double time = 0;  // In nanoseconds.

  double typical_time = 0;
  Index unpriced_calls = 0;  // Those that came before any time was known.
};

struct TraceEvent {
  const Totals* totals;
  int thread;
  NativeQueue queue;
  Interval interval;  // Without a length, it is the launch of work that was not timed.
  Index bytes;
};

// What happens on every thread and device from its making until `stop`.
class Recorder {
 public:
  static constexpr size_t most_events = 200'000;

  Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  // It waits for the devices that have been used.
  void stop();

  // These are for after that.
  Interval duration() const { return duration_; }
  const std::deque<Totals>& totals() const { return totals_; }
  const std::vector<TraceEvent>& events() const { return events_; }
  bool has_dropped_events() const { return events_.size() == most_events; }

 private:
  friend class Recorded;
  struct Pending {
    TimerRef timer;
    Totals* totals;
    TraceEvent event;
  };

  void close();
  Totals& count(const Activity& activity);
  void add_event(const TraceEvent& event);
  void add_time(Totals& totals, const TraceEvent& event, int64_t excluded);
  void collect(bool is_last);

  bool is_open_ = true;
  Interval duration_;
  std::deque<Totals> totals_;
  std::unordered_map<uint64_t, Totals*> by_hash_;
  std::deque<Pending> pending_;
  std::vector<TraceEvent> events_;
  Index device_work_ = 0;
};

// One activity, for as long as it lives. It does nothing unless a profile is being recorded.
class Recorded {
 public:
  explicit Recorded(const Activity& activity) {
    if (is_profiling()) begin(activity);
  }
  Recorded(const Recorded&) = delete;
  Recorded& operator=(const Recorded&) = delete;
  ~Recorded() {
    if (activity_) end();
  }

  // For a device's work, if that should be timed.
  const TimerRef& timer() const { return timer_; }
  // The work has not been done after all.
  void cancel() { is_cancelled_ = true; }

 private:
  void begin(const Activity& activity);
  void end() noexcept;

  std::optional<Activity> activity_;
  TimerRef timer_;
  int64_t start_ = 0, counted_before_ = 0;
  int exceptions_ = 0;
  bool is_cancelled_ = false;
  bool is_annotated_ = false;
};

// While one lives, nothing that its thread does is recorded.
class Unrecorded {
 public:
  Unrecorded();
  Unrecorded(const Unrecorded&) = delete;
  Unrecorded& operator=(const Unrecorded&) = delete;
  ~Unrecorded();
};

// Another profiler's ranges, which every recorded activity opens and closes.
struct Annotator {
  int (*push)(const char* name);
  int (*pop)();
};
void set_annotator(const Annotator* annotator);

// Such as "solver.py:40" or "af_sum", and with the folders if they are wanted.
std::string describe(const Origin* origin, bool has_folders = false);

}  // namespace kiln
