#include "backends/cpu/machine_tier.h"

#include <bit>
#include <chrono>

#include "backends/cpu/interpreter/interpreter.h"
#include "backends/cpu/llvm/llvm.h"
#include "base/error.h"
#include "platform/background.h"
#include "platform/disk_cache.h"
#include "platform/exit.h"
#include "platform/fork.h"
#include "platform/machine_code.h"
#include "platform/settings.h"
#include "runtime/host_threads.h"

namespace kiln::cpu {
namespace {

using llvm::Llvm;

// In nanoseconds.
constexpr int64_t cost_of_opening = 30'000'000;
constexpr int64_t cost_of_loading = 300'000;
constexpr int64_t cost_of_compiling = 8'000'000;
constexpr int64_t cost_of_instruction = 100'000;
// A maths function is inlined.
constexpr int instructions_per_function = 60;

// LLVM's time grows faster than a kernel's length.
constexpr size_t most_compiled_instructions = 6000;

// Of the processors' time in kernels, when no processor is idle.
constexpr double share_for_compiling = 0.28;

std::atomic<int64_t> spent_by_all = 0;
std::atomic<int64_t> spent_compiling = cost_of_opening;
std::atomic<int> under_way = 0;
std::atomic<int> compilations_begun = 0;
std::atomic<int> forks_when_started = 0;

// The kernel that has lately spent most for what it would cost to compile goes first, or cheap ones
// would use up the share as it comes. Threads may race, which only changes that order.
bool is_most_deserving(double claim, int64_t now) {
  constexpr int64_t life_of_claim = 100'000'000;
  static std::atomic<double> best = 0;
  static std::atomic<int64_t> renewed = 0;
  static std::atomic<int> made_during = 0;
  if (claim >= best || now - renewed > life_of_claim || made_during != compilations_begun) {
    best = claim;
    renewed = now;
    made_during = compilations_begun.load();
  }
  return claim >= 0.7 * best;
}

// They are written, since even a masked load is slow on a page that is not mapped yet.
const void* zeros() {
  static const auto* const all = new std::vector<std::byte>(2 * llvm::zeros_reach);
  return &(*all)[llvm::zeros_reach];
}

int64_t cost_of(const ir::Kernel& kernel) {
  int64_t instructions = 0;
  for (const ir::Instruction& instruction : kernel.code) {
    const bool is_function = is_maths(instruction.op) && instruction.op > ir::Op::round;
    instructions += is_function ? instructions_per_function : 1;
  }
  return cost_of_compiling + cost_of_instruction * instructions;
}

// A fork during a compilation may have left LLVM's locks taken.
bool is_compiler_lost() { return under_way > 0 && forks_when_started != fork_count(); }

}  // namespace

MachineTier::MachineTier(const ir::Kernel& kernel)
    : kernel_(kernel),
      cost_(cost_of(kernel)),
      stage_(kernel.code.size() > most_compiled_instructions ||
                     settings().cpu_compiler == When::never
                 ? Stage::abandoned
                 : Stage::untried) {}

// False if it is not in the cache, and that was all that was wanted.
bool MachineTier::compile(bool only_from_cache) {
  Llvm* llvm = [] {
    const CallInProgress call;
    return Llvm::open();
  }();
  const auto source =
      llvm != nullptr ? llvm::source_of(kernel_, routines().vector_bytes) : std::nullopt;
  if (!source) return true;
  const int64_t start = nanoseconds_now();
  const DiskCache cache(DiskCache::user_folder());
  const std::string recipe = llvm->target() + '\n' + source->code;
  std::optional<std::string> object = cache.find(recipe);
  if (!object && only_from_cache) return false;
  if (debugging(Debug::source) || !settings().source_trace.empty()) note_source(source->code, "ll");
  if (!object) {
    note_compiling("LLVM");
    const Recorded recorded({ActivityKind::background, kernel_.name});
    object = llvm->compile(source->code);
    cache.keep(recipe, *object);
  }
  const MachineCode code = load_object(*object, source->name);
  mapping_ = code.mapping;
  routines_ = source->routines;
  scratch_bytes_ = source->scratch_bytes;
  entry_ = std::bit_cast<llvm::Entry>(code.entry);
  if (debugging(Debug::launches)) {
    note("{} has machine code after {:.3f} ms", kernel_.name,
         static_cast<double>(nanoseconds_now() - start) / 1e6);
  }
  return true;
}

void MachineTier::compile_in_background(bool only_from_cache) noexcept {
  const ExitDelayed exit;
  const int64_t start = nanoseconds_now();
  Stage next = Stage::abandoned;
  try {
    if (!exit.is_too_late() && !compile(only_from_cache)) next = Stage::not_in_cache;
    if (entry_ != nullptr) next = Stage::ready;
  } catch (...) {
    failure_ = std::current_exception();
    next = Stage::failed;
  }
  if (!only_from_cache) spent_compiling += nanoseconds_now() - start - cost_;
  --under_way;
  stage_ = next;
}

void MachineTier::consider(int64_t coming, Index threads) {
  Stage stage = stage_;
  if (stage == Stage::failed && stage_.compare_exchange_strong(stage, Stage::abandoned)) {
    try {
      std::rethrow_exception(failure_);
    } catch (const std::exception& failure) {
      if (settings().strict) throw;
      note("{} stays with the interpreter. {}", kernel_.name, failure.what());
    }
  }
  if (stage >= Stage::under_way) return;
  if (settings().cpu_compiler == When::always) {
    // A thread that finds another compiling goes on interpreting.
    if (!stage_.compare_exchange_strong(stage, Stage::under_way)) return;
    const auto settle = [](MachineTier* tier) {
      if (tier->stage_ == Stage::under_way) tier->stage_ = Stage::untried;
    };
    const std::unique_ptr<MachineTier, decltype(settle)> guard(this);
    compile(false);
    stage_ = entry_ != nullptr ? Stage::ready : Stage::abandoned;
    return;
  }
  const int64_t own = spent_ + coming;
  const int64_t all = spent_by_all + coming;
  // With no processor idle, opening holds the others up.
  const double share_for_opening = threads < thread_count() ? 1 : share_for_compiling;
  const bool may_open = static_cast<double>(all) * share_for_opening >= cost_of_opening;
  if (own < cost_of_loading) return;
  const bool is_first =
      is_most_deserving(static_cast<double>(own) / static_cast<double>(cost_), spent_by_all);
  if ((!Llvm::is_open() && !may_open) || under_way >= std::max(thread_count() / 2, 1) ||
      is_compiler_lost())
    return;
  const bool is_affordable =
      threads < thread_count() ||
      (is_first && static_cast<double>(spent_compiling + cost_) <=
                       share_for_compiling * static_cast<double>(all * thread_count()));
  const bool is_earned = is_affordable && 8 * own >= cost_;
  if ((!is_earned && stage == Stage::not_in_cache) ||
      !stage_.compare_exchange_strong(stage, Stage::under_way))
    return;
  forks_when_started = fork_count();
  ++under_way;
  if (is_earned) spent_compiling += cost_;
  if (is_earned) ++compilations_begun;
  try {
    run_in_background(
        [tier = shared_from_this(), is_earned] { tier->compile_in_background(!is_earned); });
  } catch (const std::bad_alloc&) {
    --under_way;
    stage_ = stage;
  }
}

void MachineTier::note_run(int64_t time) {
  spent_ += time;
  spent_by_all += time;
}

void MachineTier::run(const Launch& launch, Index first, Index last) const {
  const bool streams = launch.bytes >= streaming_bytes;
  entry_(launch.arguments.data(), routines_.data(), zeros(), thread_scratch(scratch_bytes_), first,
         last, streams ? 1 : 0);
  if (streams) routines().fence();
}

}  // namespace kiln::cpu
