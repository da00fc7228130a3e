// Colours for the levels from 0 to 255.
#pragma once

#include <array>

#include "plot/bitmap.h"

namespace kiln::plot {

// The order is that of af_colormap.
enum class ColourMap {
  grey,
  spectrum,
  colours,
  red,
  mood,
  heat,
  blue,
  inferno,
  magma,
  plasma,
  viridis
};

std::array<Colour, 256> colours_of(ColourMap map);

}  // namespace kiln::plot
