#include "backends/cpu/wavefront.h"

#include <map>

#include "runtime/host_threads.h"

namespace kiln::cpu {
namespace {

// Of a band's time. Past this, the next launches are better off in a pass of their own.
constexpr double most_lost = 0.25;
// Bands are cut narrower, to even out the threads' loads, while they lose less than this.
constexpr double affordable_loss = 0.04;
constexpr Index most_bands_per_thread = 4;
// Fewer gain more from a slower cache than from another pass over memory.
constexpr size_t least_stages_in_cache = 6;
constexpr Index waves_in_cache = 2;
constexpr double time_per_task = 20'000;  // In nanoseconds.

void run_blocks(const WaitingLaunch& launch, Range blocks, bool stays_in_cache) {
  if (blocks.is_empty()) return;
  const Index groups = launch.footprint.groups_per_block;
  launch.program->run_alone(
      {*launch.program, launch.groups, launch.arguments, stays_in_cache ? 0 : launch.bytes},
      blocks.begin * groups, blocks.end * groups);
}

Index total_of(const std::map<uint64_t, Index>& bytes) {
  Index total = 0;
  for (const auto& [buffer, own] : bytes) total += own;
  return total;
}

}  // namespace

// A band in the middle shows what each further launch would cost.
Wavefront::Wavefront(std::span<const WaitingLaunch> launches, Index cache_bytes) {
  // In a single band, a periodic border would make its start wait for its end.
  const Index threads = std::max(thread_count(), 2);
  std::vector<Range> trial;
  std::map<uint64_t, Index> swept;  // By buffer.
  double time = 0;
  double lost = 0;
  for (const WaitingLaunch& launch : launches) {
    Stage stage = stage_of(launch);
    const Range band = narrowed(stage, trial, threads / 2, threads);
    const auto blocks = static_cast<double>(launch.footprint.blocks());
    const double loss =
        std::max(1 - static_cast<double>(band.size() * threads + threads) / blocks, 0.0);
    // It lags behind the first launch by as much as it has lost at one end.
    const double lag =
        loss / 2 * static_cast<double>(total_of(swept)) / static_cast<double>(threads);
    const bool is_small = launch.footprint.swept_bytes() < cache_bytes;
    if (!stages_.empty() && !is_small &&
        (loss > most_lost ||
         (size() >= least_stages_in_cache && lag > static_cast<double>(cache_bytes))))
      break;
    for (const Conflict& conflict : stage.conflicts) {
      stages_[conflict.earlier].shares_output |= conflict.first->is_written;
      stage.shares_output |= conflict.second->is_written;
    }
    for (const Footprint::Access& access : launch.footprint.accesses)
      swept[access.buffer] = std::max(swept[access.buffer], access.slabs.size() * access.pitch);
    time += launch.time;
    lost += loss * launch.time;
    trial.push_back(band);
    stages_.push_back(std::move(stage));
  }
  if (size() == 1) return;
  const double fineness =
      std::min<double>(affordable_loss * time / (lost + 1), most_bands_per_thread);
  bands_.resize(threads * std::max<Index>(static_cast<Index>(fineness), 1));
  waves_ = 1 + total_of(swept) / std::ssize(bands_) * waves_in_cache / cache_bytes;
}

Wavefront::Stage Wavefront::stage_of(const WaitingLaunch& launch) const {
  Stage stage = {launch};
  for (size_t earlier = 0; earlier < size(); ++earlier) {
    for (const Footprint::Access& first : stages_[earlier].launch.footprint.accesses) {
      for (const Footprint::Access& second : launch.footprint.accesses) {
        if (first.buffer == second.buffer && (first.is_written || second.is_written) &&
            !(first.bytes_of(first.slabs) & second.bytes_of(second.slabs)).is_empty())
          stage.conflicts.push_back({earlier, &first, &second});
      }
    }
  }
  return stage;
}

Range Wavefront::dependants(const Stage& stage, const Conflict& conflict, Range blocks) const {
  const Range slabs = stages_[conflict.earlier].launch.footprint.slabs_of(blocks);
  return stage.launch.footprint.blocks_of(
      conflict.second->slabs_at(conflict.first->bytes_of(slabs)));
}

Range Wavefront::narrowed(const Stage& stage, std::span<const Range> earlier, Index band,
                          Index bands) const {
  const Index blocks = stage.launch.footprint.blocks();
  Range own = {blocks * band / bands, blocks * (band + 1) / bands};
  for (const Conflict& conflict : stage.conflicts) {
    const Range inside = earlier[conflict.earlier];
    const Index end = stages_[conflict.earlier].launch.footprint.blocks();
    for (const Range outside : {Range{0, inside.begin}, Range{inside.end, end}}) {
      const Range barred = dependants(stage, conflict, outside) & own;
      if (barred.is_empty()) continue;
      own = barred.begin - own.begin > own.end - barred.end ? Range{own.begin, barred.begin}
                                                            : Range{barred.end, own.end};
    }
  }
  return own;
}

void Wavefront::run_band(Index number) {
  Band& band = bands_[number];
  const Index bands = std::ssize(bands_);
  if (band.left.empty()) {
    band.whole.clear();
    for (const Stage& stage : stages_)
      band.whole.push_back(narrowed(stage, band.whole, number, bands));
    band.left = band.whole;
  }
  std::vector<std::vector<Conflict>> conflicts(size());
  for (size_t at = 0; at < size(); ++at) {
    for (const Conflict& conflict : stages_[at].conflicts) {
      const Range met = dependants(stages_[at], conflict, band.left[conflict.earlier]);
      if (!(met & band.left[at]).is_empty()) conflicts[at].push_back(conflict);
    }
  }
  for (Index wave = 1; wave <= waves_; ++wave) {
    for (size_t at = 0; at < size(); ++at) {
      const Stage& stage = stages_[at];
      const Index front =
          stage.launch.footprint.blocks() * (number * waves_ + wave) / (bands * waves_);
      Range ready = band.left[at] & Range{0, front};
      for (const Conflict& conflict : conflicts[at]) {
        const Range barred = dependants(stage, conflict, band.left[conflict.earlier]) & ready;
        if (!barred.is_empty()) ready.end = barred.begin;
      }
      run_blocks(stage.launch, ready, stage.shares_output);
      band.left[at].begin += ready.size();
    }
  }
}

void Wavefront::run_gaps(size_t stage) {
  const WaitingLaunch& launch = stages_[stage].launch;
  const Index blocks = launch.footprint.blocks();
  if (gaps_.empty()) {
    const auto wanted = static_cast<Index>(launch.time / time_per_task);
    const Index longest =
        ceil_div(blocks, std::clamp<Index>(wanted, 1, Index{16} * thread_count()));
    std::vector<Range> gaps;
    Index begin = 0;
    const auto add_until = [&](Index end) {
      for (; begin < end; begin += longest) gaps.push_back({begin, std::min(begin + longest, end)});
    };
    for (const Band& band : bands_) {
      if (band.whole[stage].is_empty()) continue;
      add_until(band.whole[stage].begin);
      begin = band.whole[stage].end;
    }
    add_until(blocks);
    gaps_ = std::move(gaps);
  }
  run_in_parallel(std::ssize(gaps_), [&](Index task) {
    run_blocks(launch, gaps_[task], stages_[stage].shares_output);
    gaps_[task] = {};
  });
  gaps_.clear();
}

void Wavefront::run() {
  run_in_parallel(std::ssize(bands_), [&](Index number) { run_band(number); });
  for (; finished_ < size(); ++finished_) run_gaps(finished_);
}

}  // namespace kiln::cpu
