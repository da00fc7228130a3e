// Colour spaces. Images are real floats, with their channels along axis 2.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

using ChannelWeights = std::array<double, 3>;

Array weighted_grey(const Array& rgb, const ChannelWeights& weights);
Array scaled_channels(const Array& grey, const ChannelWeights& factors);

// Hue and saturation run from 0 to 1.
Array rgb_to_hsv(const Array& rgb);
Array hsv_to_rgb(const Array& hsv);

// How much red and blue count towards brightness.
struct Luma {
  double red, blue;
};
// RGB runs from 0 to 1, Y from 16 to 235, and Cb and Cr from 16 to 240.
Array rgb_to_ycbcr(const Array& rgb, Luma luma);
Array ycbcr_to_rgb(const Array& ycbcr, Luma luma);

}  // namespace kiln::ops
