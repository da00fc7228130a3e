#include "runtime/recorder.h"

#include <bit>
#include <chrono>
#include <set>

#include "base/brief_mutex.h"
#include "runtime/device.h"

namespace kiln {
namespace {

// In nanoseconds. From here on, timing adds under a fortieth.
constexpr double long_on_host = 5'000;
constexpr double long_on_gpu = 200'000;
constexpr Index bytes_of_long_work = Index{512} << 20;
// A run of timed launches disturbs a repeating graph less than scattered ones would.
constexpr Index sampling_period = 8192;
constexpr Index sampled_run = 64;

struct Recorders {
  BriefMutex mutex;
  std::vector<Recorder*> open;
};

Recorders& recorders() {
  static auto* const all = new Recorders;
  return *all;
}

std::atomic<const Annotator*> annotator = nullptr;
thread_local int unrecorded_depth = 0;

int thread_number() {
  static std::atomic<int> count = 0;
  thread_local const int own = ++count;
  return own;
}

uint64_t hash_of(const Activity& activity) {
  uint64_t hash = std::hash<std::string_view>()(activity.name);
  const auto size_class = std::bit_width(static_cast<uint64_t>(activity.size.bytes));
  for (const uint64_t word :
       {uint64_t{static_cast<uint8_t>(activity.kind)}, static_cast<uint64_t>(size_class),
        std::bit_cast<uint64_t>(activity.device), std::bit_cast<uint64_t>(activity.origin)})
    hash = std::rotl((hash ^ word) * 0x9e3779b97f4a7c15, 29);
  return hash;
}

bool deserves_timing(const Totals* totals, const Activity& activity, Index number) {
  if (totals == nullptr || totals->calls < 3 ||
      std::has_single_bit(static_cast<uint64_t>(totals->calls)))
    return true;
  return totals->typical_time >= (activity.device->target().is_host ? long_on_host : long_on_gpu) ||
         activity.size.bytes >= bytes_of_long_work || number % sampling_period < sampled_run;
}

}  // namespace

int64_t nanoseconds_now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

int64_t& counted_time() {
  thread_local int64_t time = 0;
  return time;
}

const char* describe(ActivityKind kind) {
  constexpr std::array names = {"kernel", "library", "transfer", "upload",   "download",  "read",
                                "wait",   "compile", "load",     "fallback", "background"};
  return names.at(static_cast<size_t>(kind));
}

std::string describe(const Origin* origin, bool has_folders) {
  if (origin == nullptr) return "";
  if (origin->line == 0) return origin->place;
  const size_t start = has_folders ? 0 : origin->place.find_last_of("/\\") + 1;
  return text("{}:{}", origin->place.substr(start), origin->line);
}

void set_annotator(const Annotator* chosen) { annotator = chosen; }

Unrecorded::Unrecorded() { ++unrecorded_depth; }
Unrecorded::~Unrecorded() { --unrecorded_depth; }

Recorder::Recorder() : duration_{nanoseconds_now(), 0} {
  const std::lock_guard lock(recorders().mutex);
  recorders().open.push_back(this);
  ++open_profiles;
}

Recorder::~Recorder() { close(); }

void Recorder::close() {
  const std::lock_guard lock(recorders().mutex);
  if (!std::exchange(is_open_, false)) return;
  std::erase(recorders().open, this);
  --open_profiles;
}

void Recorder::stop() {
  if (!is_open_) return;
  close();
  duration_.length = nanoseconds_now() - duration_.start;
  std::set<Device*> devices;
  for (const Totals& totals : totals_) {
    if (totals.timed_calls < totals.calls) devices.insert(totals.device);
  }
  for (Device* device : devices) device->wait();
  duration_.length = nanoseconds_now() - duration_.start;
  collect(true);
}

Totals& Recorder::count(const Activity& activity) {
  Totals*& totals = by_hash_[hash_of(activity)];
  if (totals == nullptr) {
    totals = &totals_.emplace_back(Totals{activity.kind,
                                          std::string(activity.name),
                                          activity.device,
                                          activity.origin,
                                          {activity.fused.begin(), activity.fused.end()},
                                          activity.size.type});
  }
  ++totals->calls;
  totals->bytes += static_cast<double>(activity.size.bytes);
  totals->operations += activity.size.operations;
  return *totals;
}

void Recorder::add_event(const TraceEvent& event) {
  if (events_.size() < most_events) events_.push_back(event);
}

// A first launch is often slow, and so is one that the system interrupts.
void Recorder::add_time(Totals& totals, const TraceEvent& event, int64_t excluded) {
  const auto time = static_cast<double>(std::max<int64_t>(event.interval.length - excluded, 0));
  double& typical = totals.typical_time;
  ++totals.timed_calls;
  totals.time += time;
  typical = totals.timed_calls == 1   ? time
            : totals.timed_calls <= 3 ? std::min(typical, time)
                                      : 0.75 * typical + 0.25 * std::min(time, 2 * typical);
  add_event(event);
}

void Recorder::collect(bool is_last) {
  for (; !pending_.empty(); pending_.pop_front()) {
    auto& [timer, totals, event] = pending_.front();
    const std::optional<Interval> interval = timer->result();
    if (interval) {
      event.interval = *interval;
      add_time(*totals, event, timer->excluded);
    } else if (is_last) {
      ++totals->unpriced_calls;
    } else {
      break;
    }
  }
  if (!is_last) return;
  for (Totals& totals : totals_)
    totals.time +=
        static_cast<double>(std::exchange(totals.unpriced_calls, 0)) * totals.typical_time;
}

void Recorded::begin(const Activity& activity) {
  if (unrecorded_depth > 0) return;
  if (is_device_work(activity.kind)) {
    const uint64_t hash = hash_of(activity);
    std::unique_lock lock(recorders().mutex);
    const bool is_timed = std::ranges::any_of(recorders().open, [&](const Recorder* recorder) {
      const auto found = recorder->by_hash_.find(hash);
      return deserves_timing(found == recorder->by_hash_.end() ? nullptr : found->second, activity,
                             recorder->device_work_);
    });
    lock.unlock();
    if (is_timed) timer_ = activity.device->new_timer();
  }
  if (const Annotator* other = annotator.load(std::memory_order_relaxed)) {
    const std::string name =
        text("{} {} {}", activity.kind, activity.name, describe(activity.origin));
    other->push(name.c_str());
    is_annotated_ = true;
  }
  activity_ = activity;
  exceptions_ = std::uncaught_exceptions();
  counted_before_ = counted_time();
  start_ = nanoseconds_now();
}

void Recorded::end() noexcept {
  const Activity& activity = *activity_;
  if (is_annotated_) annotator.load()->pop();
  const bool is_on_device = is_device_work(activity.kind);
  if (is_cancelled_ || (is_on_device && std::uncaught_exceptions() > exceptions_)) return;
  const int64_t length = is_on_device ? 0 : nanoseconds_now() - start_;
  const int64_t excluded = counted_time() - counted_before_;
  if (!is_on_device) counted_time() = counted_before_ + length;
  try {
    const std::lock_guard lock(recorders().mutex);
    for (Recorder* recorder : recorders().open) {
      Totals& totals = recorder->count(activity);
      const TraceEvent event = {
          &totals, thread_number(), activity.queue, {start_, length}, activity.size.bytes};
      recorder->device_work_ += is_on_device ? 1 : 0;
      if (!is_on_device) {
        recorder->add_time(totals, event, excluded);
      } else if (timer_) {
        recorder->pending_.push_back({timer_, &totals, event});
        recorder->collect(false);
      } else {
        // The first few times say little of later ones.
        const bool is_known = totals.timed_calls > 3;
        totals.time += is_known ? totals.typical_time : 0;
        totals.unpriced_calls += is_known ? 0 : 1;
        recorder->add_event(event);
      }
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): only the record is lost.
  }
}

}  // namespace kiln
