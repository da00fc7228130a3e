// Runs several launches in one pass over memory. They are the same kernels, so the bits are too.
//
// Each thread takes a *band* of every launch's blocks, and goes along it in short waves. In each
// wave a launch follows as closely behind the earlier ones as its footprint allows, and so finds
// their data in the cache. A launch's band is narrowed until it depends on no other band. What
// that leaves between the bands runs afterwards, a launch at a time.
#pragma once

#include "backends/cpu/tiers.h"

namespace kiln::cpu {

struct WaitingLaunch {
  std::shared_ptr<const TieredProgram> program;
  Index groups;
  std::vector<uint64_t> arguments;
  Index bytes;
  Footprint footprint;
  double time;  // Expected, in nanoseconds of one thread.
  TimerRef timer;
};

class Wavefront {
 public:
  // It takes the first launch, and as many more as gain by it. They must outlive it.
  Wavefront(std::span<const WaitingLaunch> launches, Index cache_bytes);

  size_t size() const { return stages_.size(); }
  // If this fails, calling it again goes on from there.
  void run();

 private:
  // An earlier stage's access and a later one's, which must keep their order where they meet.
  struct Conflict {
    size_t earlier;
    const Footprint::Access *first, *second;
  };
  struct Stage {
    const WaitingLaunch& launch;
    std::vector<Conflict> conflicts;
    bool shares_output = false;  // With another stage, so it should stay in the cache.
  };
  // Each of these has a range of blocks for each stage.
  struct Band {
    std::vector<Range> whole, left;
  };

  Stage stage_of(const WaitingLaunch& launch) const;
  // The stage's blocks that meet these of the earlier one.
  Range dependants(const Stage& stage, const Conflict& conflict, Range blocks) const;
  Range narrowed(const Stage& stage, std::span<const Range> earlier, Index band, Index bands) const;
  void run_band(Index number);
  void run_gaps(size_t stage);

  std::vector<Stage> stages_;
  std::vector<Band> bands_;
  Index waves_ = 1;  // In each band.
  size_t finished_ = 0;
  std::vector<Range> gaps_;  // What is left of the next stage.
};

}  // namespace kiln::cpu
