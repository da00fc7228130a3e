// Decides how often each instruction of a kernel runs, and which values need no vector.
//
// A group's work is a series of segments. Each segment is a loop over the lanes, a vector at a
// time. Control that is *outer* stands between segments: barriers, reductions, loops that walk
// through memory, and whatever contains those. All other control is inside a segment, with masks.
//
// A segment cuts its lanes into runs, within which every comparison of positions has one answer. In
// a run, guards and borders are scalars and neighbours lie side by side, so the *steady* form of
// the segment has plain loads. A vector in which a run ends takes the *general* form.
#pragma once

#include <optional>

#include "ir/kernel.h"

namespace kiln::cpu::llvm {

// An instruction runs once for each of these.
enum class Level : uint8_t { group, run, vector };

// How much a value grows from one lane to the next, if that is constant.
using LaneStride = std::optional<int64_t>;

// Lanes this far apart or less are still moved as one block.
inline constexpr int longest_block_step = 4;

inline constexpr int most_lanes_of_short_group = 64;

struct Uniformity {
  bool varies = false;    // Among the group's lanes. For a branch or loop, they may part ways.
  bool is_outer = false;  // For a branch or loop.
  bool ends_segment = false;
  bool escapes = false;  // A later segment needs its lanes.
  Level level = Level::group;
  LaneStride steady, general;
  int favourite = ir::none;  // The operand that a min, max or select picks throughout a run.
  int block = ir::none;      // The branch or loop that it is in, or that it ends.
  int segment = 0;
};

struct Analysis {
  ir::Kernel kernel;  // Without wide loads and stores.
  std::vector<Uniformity> uniformities;
};

// Nothing if lanes may leave at different times a loop in which they work together.
std::optional<Analysis> analyse_uniformity(const ir::Kernel& kernel);

constexpr bool may_wrap_apart(const ir::Instruction& cast, const ir::Instruction& source) {
  return cast.op == ir::Op::cast && size_of(cast.type) > size_of(source.type) &&
         source.op != ir::Op::thread;
}

constexpr bool is_collective(ir::Op op) { return op == ir::Op::reduce || op == ir::Op::scan; }

}  // namespace kiln::cpu::llvm
