#include "backends/cpu/tiers.h"

#include "backends/cpu/interpreter/interpreter.h"
#include "base/interrupt.h"
#include "platform/settings.h"
#include "runtime/host_threads.h"

namespace kiln::cpu {
namespace {

constexpr Index tasks_per_thread = 16;
// Work is counted in instructions on one lane. This is a guess at a thread's nanoseconds for each.
constexpr double usual_time_per_work = 1.0 / 32;

// A long launch runs in slices, between which it can be interrupted, or move to machine code. This
// is a thread's share of the first.
constexpr double work_per_slice = 1 << 27;

// In nanoseconds. A shorter launch is over before another thread would have fetched its data.
constexpr double least_shared_time = 12'000;
constexpr double time_per_task = 6'000;
constexpr double time_per_slice = 100'000'000;
constexpr double time_per_interpreted_slice = 10'000'000;

// The tiers are compared on launches of at least this length.
constexpr double least_compared_time = 200'000;
constexpr uint32_t launches_per_rematch = 32;

// Reading the clock would show in short launches, so only one in so many is timed.
constexpr uint32_t launches_per_timing = 16;

}  // namespace

TieredProgram::TieredProgram(const ir::Kernel& kernel)
    : bytecode_(kernel), machine_(std::make_shared<MachineTier>(kernel)) {
  if (debugging(Debug::source) || !settings().source_trace.empty())
    note_source(describe(bytecode_), "txt");
}

double TieredProgram::work_of(const Launch& launch) const {
  const auto groups = static_cast<double>(launch.groups);
  constexpr double work_to_start_group = 512;
  const double instructions = launch.work > 0
                                  ? launch.work + groups * work_to_start_group
                                  : groups * static_cast<double>(bytecode_.work_per_group);
  return std::max(instructions, static_cast<double>(launch.bytes));
}

void TieredProgram::run(const Launch& launch) const {
  if (launch.groups == 1) return run_groups(launch, 0, 1);
  const auto groups = static_cast<double>(launch.groups);
  const auto slice = [&](double wanted) {
    return std::max<Index>(static_cast<Index>(std::min(wanted, groups)), thread_count());
  };
  Index count = slice(groups * work_per_slice * thread_count() / work_of(launch));
  // What a loop costs shows only when it runs. So a sample comes first.
  if (bytecode_.has_loops && time_per_work_ == 0)
    count = std::min(count, launch.groups >= Index{32} * thread_count() ? launch.groups / 32 : 1);
  Index first = 0;
  while (first + count < launch.groups) {
    const int64_t start = nanoseconds_now();
    run_groups(launch, first, first + count);
    first += count;
    const double wanted =
        machine_->may_become_ready() ? time_per_interpreted_slice : time_per_slice;
    count = slice(static_cast<double>(count) * wanted /
                  static_cast<double>(nanoseconds_now() - start + 1));
    if (!launch.updates_in_place) check_for_interrupt();
  }
  run_groups(launch, first, launch.groups);
}

std::optional<double> TieredProgram::expected_time(const Launch& launch) const {
  if (launch.groups == 1) return work_of(launch) * usual_time_per_work;
  if (time_per_work_ == 0 || (machine_->is_ready() && !has_timed_machine_code_))
    return std::nullopt;
  return work_of(launch) * time_per_work_;
}

void TieredProgram::note_waiting(double time) const {
  const auto share = static_cast<int64_t>(time) / thread_count();
  if (machine_->may_become_ready()) machine_->consider(share, thread_count());
  machine_->note_run(share);
}

void TieredProgram::run_alone(const Launch& launch, Index first, Index last) const {
  const bool is_compiled = machine_->is_ready() && !is_interpreter_faster();
  is_compiled ? machine_->run(launch, first, last) : interpret(bytecode_, launch, first, last);
}

// It overlaps the lanes of a long chain of functions, where machine code waits for each result.
bool TieredProgram::is_interpreter_faster() const {
  const double interpreted = best_times_[0].load(std::memory_order_relaxed);
  return interpreted > 0 && best_times_[1].load(std::memory_order_relaxed) > 1.2 * interpreted;
}

void TieredProgram::run_groups(const Launch& launch, Index begin, Index end) const {
  const Index groups = end - begin;
  if (launch.groups == 1 && machine_->is_ready()) return machine_->run(launch, 0, 1);
  const double work_per_group = work_of(launch) / static_cast<double>(launch.groups);
  const double measured = time_per_work_.load(std::memory_order_relaxed);
  const double time_per_group = work_per_group * (measured > 0 ? measured : usual_time_per_work);
  const double expected = time_per_group * static_cast<double>(groups);
  const auto most_tasks = static_cast<double>(std::min(groups, thread_count() * tasks_per_thread));
  const auto tasks = static_cast<Index>(
      expected < least_shared_time ? 1 : std::min(expected / time_per_task, most_tasks));
  const Index threads = std::min<Index>(tasks, thread_count());
  const bool may_compile = machine_->may_become_ready();
  if (may_compile) {
    const double coming = time_per_group * static_cast<double>(launch.groups - begin);
    machine_->consider(static_cast<int64_t>(coming) / threads, threads);
  }
  const uint32_t number = launches_.load(std::memory_order_relaxed);
  launches_.store(number + 1, std::memory_order_relaxed);
  const bool is_compared = expected >= least_compared_time && !bytecode_.has_loops;
  const bool is_compiled =
      machine_->is_ready() &&
      (!is_compared || number % launches_per_rematch == 0 || !is_interpreter_faster());
  const bool is_timed = (is_compiled ? !has_timed_machine_code_ : may_compile) || tasks > 1 ||
                        number < 4 || number % launches_per_timing == 0;
  const int64_t start = is_timed ? nanoseconds_now() : 0;
  run_in_parallel(tasks, [&](Index task) {
    const Index first = begin + groups * task / tasks;
    const Index last = begin + groups * (task + 1) / tasks;
    is_compiled ? machine_->run(launch, first, last) : interpret(bytecode_, launch, first, last);
  });
  if (!is_timed) return;
  const int64_t time = nanoseconds_now() - start + 1;
  machine_->note_run(time);
  // Handing out tasks is not counted, or a launch that was once shared would always seem worth it.
  const double own =
      static_cast<double>(time) * (threads > 1 ? 0.7 * static_cast<double>(threads) : 1);
  const double time_per_work = own / (work_per_group * static_cast<double>(groups));
  time_per_work_.store(time_per_work, std::memory_order_relaxed);
  if (is_compiled) has_timed_machine_code_ = true;
  if (!is_compared) return;
  // An old best fades, since the machine or the sizes may have changed.
  std::atomic<double>& best = best_times_[is_compiled ? 1 : 0];
  const double faded = 1.1 * best.load(std::memory_order_relaxed);
  best.store(faded > 0 ? std::min(faded, time_per_work) : time_per_work, std::memory_order_relaxed);
}

}  // namespace kiln::cpu
