// Filters that smooth an image but keep its edges. The last two axes are batches.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// A mean over a square, weighted by Gaussians of the distances in space and in value. Edges repeat.
// `type` is the result's, and is floating.
Array bilateral(const Array& x, DType type, Index radius, double spatial_sigma, double value_sigma);

// Moves each pixel to the mean position and colour of those near it in both, until it settles.
// A colour is `channels` neighbouring images, 1 or 3.
Array mean_shift(const Array& x, int channels, Index radius, double colour_distance,
                 Index most_steps);

struct Diffusion {
  double time_step;
  double conductance;
  bool is_quadratic;       // Flux falls as 1 / (1 + u), and not as exp(-u).
  bool follows_curvature;  // Whitaker and Xue's equation, and not Perona and Malik's.
};

// One step, on floats of at least 32 bits.
Array diffuse(const Array& x, const Diffusion& diffusion);

}  // namespace kiln::ops
