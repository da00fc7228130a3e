// Recognises the steps of a loop of stencils, which a GPU can do several of in one pass over memory
// (compiler/fusion/stencils.h). These need the graph's lock.
#pragma once

#include "exec/primitives.h"

namespace kiln {

struct StencilStep {
  bool continues_loop;  // It reads what such a step has made.
  double halo;          // As a share of the widest that a tile can afford.
};

// Nothing unless they are large maps of shifted arrays.
std::optional<StencilStep> as_stencil_step(std::span<const Array> arrays);

// Those of these lazy steps that something else can reach, other than through a later one.
std::vector<Array> steps_seen_outside(std::span<const Array> steps);

}  // namespace kiln
