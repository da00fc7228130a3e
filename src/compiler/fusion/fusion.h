// The planner: decides which nodes are stored, and which kernel computes each of them.
#pragma once

#include "compiler/expression.h"

namespace kiln {

// The work of one kernel. Its lists hold nodes, inputs first.
struct Group {
  IterationSpace space;
  std::vector<int> outputs;
  std::vector<int>
      reductions;            // Those over the iteration space's rows. Any other is an inner loop.
  std::vector<int> aligned;  // Those read at the iteration space's own coordinates.
  double code = 0;           // Instructions for one element.
  double cost = 0;           // The same, with each maths function at its inlined size.
  double work = 0;           // Those that it runs in all.
  bool has_views = false;    // So its axes are unlikely to merge.
  bool has_loops = false;
  // Something is the same all along the iteration space's `coarsened_axis`, and is counted once in
  // `code`.
  bool wants_coarsening = false;
  int shared_distance = 0;  // That of a generator in it.
  int product = ir::none;   // That of which the rest is the epilogue.
};

struct Fusion {
  std::vector<Group> groups;         // The last runs first.
  std::vector<int> stored_by;        // For each node, a group or `none`.
  std::vector<const char*> reasons;  // For each stored node; null if the caller asked for it.
};

// With `stages_neighbours`, what is read at several places is stored whatever a launch costs, in
// the hope that it will be a stage of a stencil.
Fusion fuse(const Expression& expression, bool stages_neighbours = false);

}  // namespace kiln
