// The tiled schedule, for a map whose operands lie in memory across the direction of its outputs.
#pragma once

#include <optional>

#include "compiler/codegen/lowering.h"

namespace kiln {

struct Tiles {
  int write_axis;
  int read_axis;
  std::vector<int> staged;  // Read along `read_axis` into work-group memory.
  int side;
  int threads;
  int together = 1;  // The lines that a thread writes at a time.
};

// Nothing if no operand would gain.
std::optional<Tiles> find_tiles(const Expression& expression, const Fusion& fusion, int group,
                                int max_threads);

// Returns the number of work-groups.
Index lower_tiles(Lowering& lowering, const Tiles& tiles);

}  // namespace kiln
