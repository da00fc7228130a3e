// Resampling. Images have four axes, of which the last two are batches, and keep their type.
#pragma once

#include "ops/signal/interpolate.h"

namespace kiln::ops {

// Pixel n samples the image at n times the ratio of the extents, with no shift of half a pixel.
Array resize(const Array& x, Index rows, Index columns, Interpolation method);

// Pixel (i, j) samples (t0 i + t1 j + t2, t3 i + t4 j + t5), divided by t6 i + t7 j + t8 if there
// are nine coefficients. Each is real, and stretches along the batches.
using Coefficients = std::vector<Array>;

// Whether a sample must itself lie inside the image, or only the pixel that it rounds to.
enum class Inside { sample, pixel };

// Whatever is not inside is 0.
Array transform(const Array& x, const Coefficients& t, Index rows, Index columns,
                Interpolation method, Inside inside = Inside::sample);

Coefficients inverted(const Coefficients& t);

using Extents = std::array<Index, 2>;
using Affine = std::array<float, 6>;  // Coefficients that all batches share.

Array affine(const Array& image, const Affine& map, const Extents& extents, Interpolation method,
             Inside inside = Inside::sample);
// About the centre. Unless it crops, the result holds all of the image.
Array rotate(const Array& image, float theta, bool crop, Interpolation method);
Array skew(const Array& image, float skew0, float skew1, bool inverse, const Extents& extents,
           Interpolation method);

}  // namespace kiln::ops
