// Samples of every distribution, from Philox's stream. Each is lazy, and uses one counter for each
// element. Its first 256 elements are those that as many samples of one element would give.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

struct Sampling {
  Device& device;
  uint64_t seed, counter;
  DType type;  // That of the parameters, and of the result unless it is a count, which is s64.
  Shape shape;
  std::span<const Array> parameters;  // They stretch to the shape.
};

using Sampler = Array (*)(const Sampling&);

// Besides those of laws.h there are "uniform", from 0 up to 1, "normal", and for u64 "bits" and
// "below", as RandomEngine::draw_below.
Sampler sampler_named(std::string_view name);

}  // namespace kiln::ops
