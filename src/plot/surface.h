// Surfaces, lit and coloured by height. Cairo cannot tell what is nearest, so this fills pixels.
#pragma once

#include "plot/series.h"

namespace kiln::plot {

// They hide each other. The box, which is of whole pixels, holds the view's cube.
void draw_surfaces(Canvas& canvas, const Box& box, const View& view,
                   std::span<const Series> surfaces);

}  // namespace kiln::plot
