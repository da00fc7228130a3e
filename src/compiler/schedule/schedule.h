// Shares a group's iteration space among threads and work-groups, and so makes its kernel. The
// schedules are:
//   map        each thread takes a few elements
//   column     each thread reduces a few rows
//   row        a subgroup of threads takes a row, and keeps it in registers between reductions
//   split      row or column, over chunks of the rows
//   transpose  a map whose operands pass through work-group memory, a tile at a time
#pragma once

#include "compiler/fusion/fusion.h"
#include "compiler/plan.h"
#include "compiler/schedule/tuning.h"

namespace kiln {

struct Scheduled {
  ir::Kernel kernel;
  Size groups = 0;
  Index bytes = 0;
  std::vector<Binding> arguments;
  std::optional<PlannedFootprint> footprint;
};

class Lowering;
Scheduled finished(Lowering& lowering, Size groups);

Scheduled schedule(const Expression& expression, const Fusion& fusion, int group, int max_threads,
                   const Tuning& tuning);

}  // namespace kiln
