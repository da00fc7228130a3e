#include "backends/cpu/tiers.h"

#include <bit>
#include <chrono>

#include "backends/cpu/interpreter/interpreter.h"
#include "backends/cpu/llvm/llvm.h"
#include "backends/cpu/threads.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "platform/disk_cache.h"
#include "platform/machine_code.h"
#include "platform/settings.h"

namespace kiln::cpu {
namespace {

using llvm::Llvm;

// Work is counted in instructions on one lane. Less is over before another thread would start.
constexpr Index work_per_task = 200'000;
constexpr Index tasks_per_thread = 16;
// The most that the interpreter manages in a nanosecond.
constexpr Index fastest_rate = 64;

// A long launch runs in slices, between which it can be interrupted. This is a thread's share of
// the first.
constexpr double work_per_slice = 1 << 27;

// In nanoseconds.
constexpr double time_per_slice = 100'000'000;
constexpr int64_t time_per_task = 50'000;
constexpr int64_t cost_of_opening = 30'000'000;
constexpr int64_t cost_of_loading = 1'000'000;
constexpr int64_t cost_of_compiling = 10'000'000;
constexpr int64_t cost_of_instruction = 100'000;

// LLVM's time grows faster than a kernel's length.
constexpr size_t most_compiled_instructions = 6000;

std::atomic<int64_t> spent_by_all = 0;

// They are written, since even a masked load is slow on a page that is not mapped yet.
const void* zeros() {
  static const auto* const all = new std::vector<std::byte>(2 * llvm::zeros_reach);
  return &(*all)[llvm::zeros_reach];
}

int64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

TieredProgram::TieredProgram(const ir::Kernel& kernel)
    : kernel_(kernel),
      bytecode_(kernel),
      has_tried_(kernel.code.size() > most_compiled_instructions) {
  if (debugging(Debug::source) || !settings().source_trace.empty())
    note_source(describe(bytecode_), "txt");
}

void TieredProgram::compile(bool only_from_cache) const {
  Llvm* llvm = Llvm::open();
  const auto source =
      llvm != nullptr ? llvm::source_of(kernel_, routines().vector_bytes) : std::nullopt;
  if (!source) return;
  const int64_t start = now();
  const DiskCache cache(DiskCache::user_folder());
  const std::string recipe = llvm->target() + '\n' + source->code;
  std::optional<std::string> object = cache.find(recipe);
  if (!object && only_from_cache) return;
  if (debugging(Debug::source) || !settings().source_trace.empty()) note_source(source->code, "ll");
  if (!object) {
    note_compiling("LLVM");
    object = llvm->compile(source->code);
    cache.keep(recipe, *object);
  }
  const MachineCode code = load_object(*object, source->name);
  mapping_ = code.mapping;
  routines_ = source->routines;
  scratch_bytes_ = source->scratch_bytes;
  entry_ = std::bit_cast<llvm::Entry>(code.entry);
  if (debugging(Debug::launches))
    note("{} has machine code after {:.3f} ms", name, static_cast<double>(now() - start) / 1e6);
}

void TieredProgram::consider_compiling(int64_t coming) const {
  const bool is_forced = settings().cpu_compiler == When::always;
  const int64_t cost = spent_ + coming;
  if (!is_forced &&
      (cost < cost_of_loading || (!Llvm::is_open() && spent_by_all + coming < cost_of_opening)))
    return;
  // A thread that finds another compiling goes on interpreting.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || has_tried_ || entry_ != nullptr) return;
  has_tried_ =
      is_forced || cost >= cost_of_compiling + cost_of_instruction * std::ssize(kernel_.code);
  if (!has_tried_ && std::exchange(has_searched_cache_, true)) return;
  try {
    compile(!has_tried_);
  } catch (const Failure& failure) {
    has_tried_ = !is_forced;
    if (is_forced || settings().strict) throw;
    note("{} stays with the interpreter. {}", name, failure.what());
  }
}

void TieredProgram::run_compiled(llvm::Entry entry, const Launch& launch, Index first,
                                 Index last) const {
  const bool streams = launch.bytes >= streaming_bytes;
  entry(launch.arguments.data(), routines_.data(), zeros(), thread_scratch(scratch_bytes_), first,
        last, streams ? 1 : 0);
  if (streams) routines().fence();
}

void TieredProgram::run(const Launch& launch) const {
  const auto groups = static_cast<double>(launch.groups);
  const double work = std::max(launch.work, groups * static_cast<double>(bytecode_.work_per_group));
  const auto slice = [&](double wanted) {
    return std::max<Index>(static_cast<Index>(std::min(wanted, groups)), thread_count());
  };
  Index count = slice(groups * work_per_slice * thread_count() / std::max(work, 1.0));
  // What a loop costs shows only when it runs. So a sample comes first, and the rest can be
  // compiled.
  if (bytecode_.has_loops && time_per_group_ == 0)
    count = std::min(count, launch.groups >= Index{32} * thread_count() ? launch.groups / 32 : 1);
  Index first = 0;
  while (first + count < launch.groups) {
    const int64_t start = now();
    run_groups(launch, first, first + count);
    first += count;
    count =
        slice(static_cast<double>(count) * time_per_slice / static_cast<double>(now() - start + 1));
    if (!launch.updates_in_place) check_for_interrupt();
  }
  run_groups(launch, first, launch.groups);
}

void TieredProgram::run_groups(const Launch& launch, Index begin, Index end) const {
  const Index groups = end - begin;
  const Index work =
      std::max(groups * bytecode_.work_per_group, launch.bytes / launch.groups * groups);
  const int64_t expected = std::max(work / fastest_rate, time_per_group_ * groups);
  const Index most_tasks = std::min(groups, thread_count() * tasks_per_thread);
  const Index tasks =
      std::clamp<Index>(std::max(work / work_per_task, expected / time_per_task), 1, most_tasks);
  const Index threads = std::min<Index>(tasks, thread_count());
  const bool may_compile = entry_ == nullptr && !has_tried_;
  if (may_compile) consider_compiling(expected / threads * ((launch.groups - begin) / groups));
  const llvm::Entry entry = entry_;
  const bool is_timed =
      (may_compile && entry == nullptr) || (bytecode_.has_loops && launch.groups > 1);
  const int64_t start = is_timed ? now() : 0;
  run_in_parallel(tasks, [&](Index task) {
    const Index first = begin + groups * task / tasks;
    const Index last = begin + groups * (task + 1) / tasks;
    entry != nullptr ? run_compiled(entry, launch, first, last)
                     : interpret(bytecode_, launch, first, last);
  });
  if (!is_timed) return;
  const int64_t time = now() - start;
  if (bytecode_.has_loops && launch.groups > 1) time_per_group_ = time * threads / groups + 1;
  if (entry != nullptr) return;
  spent_ += time;
  spent_by_all += time;
}

}  // namespace kiln::cpu
