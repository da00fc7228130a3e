// Lowe's features: extrema of the difference of Gaussians, in place and in scale.
#pragma once

#include "ops/vision/gradient_histograms.h"

namespace kiln::ops {

struct SiftSettings {
  int layers;  // In each octave.
  double least_contrast;
  double most_elongation;  // The ratio of the two principal curvatures.
  double first_deviation;
  bool doubles_image;
  double intensity_scale;
  double most_share;  // Of the pixels.
  Cells cells;
};

Described sift(const Array& image, const SiftSettings& settings);

}  // namespace kiln::ops
