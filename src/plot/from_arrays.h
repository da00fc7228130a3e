// Brings real arrays to the host, in the forms that are drawn.
#pragma once

#include "exec/primitives.h"
#include "plot/panel.h"

namespace kiln::plot {

// From up to three arrays with as many elements. Missing coordinates are 0.
std::vector<Point> points_of(std::span<const Array> coordinates);

// The corners of bars of these heights, which share the range evenly.
std::vector<Point> bars_of(const Array& heights, Range range);

// For height by width by 1, 3 or 4 channels. The device first shrinks an image that is much larger
// than the room for it.
Image image_of(const Array& image, ColourMap map, Size room);

}  // namespace kiln::plot
