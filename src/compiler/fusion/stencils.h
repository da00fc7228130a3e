// Finds runs of maps that read each other's results only near their own places, such as the steps
// of a diffusion. On a GPU such a run is one kernel. Each work-group takes a tile, and computes one
// *stage* after another into its own memory, each with the halo that the later ones need.
#pragma once

#include "compiler/fusion/fusion.h"
#include "graph/shift.h"

namespace kiln {

inline constexpr int most_tiled_axes = 3;

struct Stencil {
  struct Axis {
    int axis;
    bool is_periodic = false;
    Reach halo;          // The widest.
    int threads = 1;     // Along all but the last axis, there is one for each slot.
    Index slots = 0;     // In a group's memory.
    Index interior = 0;  // The elements that a group makes.
  };
  struct Array {
    int node;
    bool is_written = false;     // To the device's memory too.
    int last_reader = ir::none;  // Among the stages.
  };
  struct Stage {
    int group;  // The first that reads these arrays, if it only copies them in.
    std::vector<Array> arrays;
    std::vector<Reach> halo;  // For each axis.
    double cost;              // Of an element.
  };

  int groups;   // Of the fusion.
  Shape shape;  // It covers every stage's.
  std::vector<Axis> axes;
  std::vector<Stage> stages;
  double time = 0;  // Estimated, for an element.
};

// Whether an array of this size is.
bool is_worth_tiling(Index elements);

// Whether it may have any.
bool may_have_stencils(const Expression& expression);
// In no particular unit, with its runs of stencils tiled.
double estimated_time(const Expression& expression, const Fusion& fusion);

// The best run that starts with this group, if any is faster than a kernel for each.
std::optional<Stencil> find_stencil(const Expression& expression, const Fusion& fusion, int group);

}  // namespace kiln
