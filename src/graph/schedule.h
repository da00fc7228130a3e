// Shares a group's frame among lanes and work-groups, and so makes its kernel. The schedules are:
//   map        each lane takes a few elements
//   column     each lane reduces a few rows
//   row        a team of lanes takes a row, and keeps it in registers between reductions
//   split      row or column, over chunks of the rows
//   transpose  a map whose operands pass through work-group memory, a tile at a time
#pragma once

#include "graph/fusion.h"
#include "graph/plan.h"

namespace kiln {

struct Scheduled {
  ir::Kernel kernel;
  Index groups;
  Index bytes;
  std::vector<Binding> arguments;
};

Scheduled schedule(const Expression& expression, const Fusion& fusion, int group, int max_lanes);

}  // namespace kiln
