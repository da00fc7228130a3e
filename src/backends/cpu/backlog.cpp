#include "backends/cpu/backlog.h"

#include "runtime/host_threads.h"

namespace kiln::cpu {
namespace {

// Each is compared with all before it.
constexpr size_t most_launches = 48;
constexpr int most_small_in_a_row = 12;
// In nanoseconds. A wavefront cannot be interrupted.
constexpr double longest_time = 200'000'000;
// In nanoseconds of one thread. A slower kernel hardly waits for memory.
constexpr double most_time_per_byte = 0.4;

// The launches were interleaved, so each is given its share of what they were expected to take.
void share_out(Interval whole, std::span<const WaitingLaunch> launches) {
  double expected = 0;
  for (const WaitingLaunch& launch : launches) expected += launch.time + 1;
  const int64_t counted = counted_time();
  for (int64_t start = whole.start; const WaitingLaunch& launch : launches) {
    const auto length =
        static_cast<int64_t>(static_cast<double>(whole.length) * (launch.time + 1) / expected);
    if (launch.timer) static_cast<HostTimer&>(*launch.timer).set({start, length});
    start += length;
  }
  counted_time() = counted + whole.length;
}

}  // namespace

bool Backlog::add(const Launch& launch) {
  if (launch.footprint == nullptr) return false;
  const auto& program = static_cast<const TieredProgram&>(launch.program);
  const Index bytes = launch.footprint->swept_bytes();
  const bool is_large =
      bytes >= 2 * cache_bytes_ * std::min(thread_count(), 4) && launch.bytes >= cache_bytes_ / 4;
  // A few small ones, such as the updates of borders, only keep a run of large ones going.
  small_in_a_row_ = is_large ? 0 : std::min(small_in_a_row_ + 1, most_small_in_a_row + 1);
  if (!is_large && (!has_any_ || small_in_a_row_ > most_small_in_a_row)) return false;
  const std::optional<double> time = program.expected_time(launch);
  const double longest = longest_time * thread_count();
  const auto charged = static_cast<double>(std::max(bytes, cache_bytes_));
  if (!time || *time > std::min(most_time_per_byte * charged, longest / 2)) return false;
  program.note_waiting(*time);
  const std::lock_guard lock(mutex_);
  const auto is_full = [&] {
    double total = *time;
    for (const WaitingLaunch& each : launches_) total += each.time;
    return launches_.size() == most_launches || total > longest;
  };
  while (under_way_ || is_full()) run_first();
  launches_.push_back({{program.shared_from_this(), &program},
                       launch.groups,
                       {launch.arguments.begin(), launch.arguments.end()},
                       launch.bytes,
                       *launch.footprint,
                       *time,
                       launch.timer != nullptr ? *launch.timer : nullptr});
  has_any_ = true;
  return true;
}

void Backlog::drain() {
  if (!has_any_) return;
  const std::lock_guard lock(mutex_);
  while (!launches_.empty()) run_first();
}

void Backlog::run_first() {
  if (!under_way_) under_way_.emplace(launches_, cache_bytes_);
  const int64_t start = nanoseconds_now();
  under_way_->run();
  share_out({start, nanoseconds_now() - start}, std::span(launches_).first(under_way_->size()));
  const auto count = static_cast<ptrdiff_t>(under_way_->size());
  under_way_.reset();
  launches_.erase(launches_.begin(), launches_.begin() + count);
  has_any_ = !launches_.empty();
}

}  // namespace kiln::cpu
