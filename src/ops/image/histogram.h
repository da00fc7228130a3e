// Histograms of real images. Axes 2 and 3 are batches.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// u32 counts along axis 0. What lies outside the range is counted in the nearest bin, and NaN in
// the first.
Array histogram(const Array& images, Index bins, double least, double greatest);

// Each pixel is a bin, and becomes that bin's share of the cumulative counts, from 0 to bins - 1.
Array equalize(const Array& image, const Array& counts);

}  // namespace kiln::ops
