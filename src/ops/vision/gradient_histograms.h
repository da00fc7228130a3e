// Histograms of the directions of an image's gradient around each of some spots.
#pragma once

#include "ops/vision/features.h"

namespace kiln::ops {

enum class Cells {
  single,  // 36 directions, from half a turn back.
  square,  // SIFT's 4 by 4 cells of 8 directions.
  polar,   // GLOH's centre and two rings of 8 cells, of 16 directions.
};

inline constexpr int single_cell_bins = 36;

// The pixels that count around a feature of some scale.
struct Neighbourhood {
  Neighbourhood(Device& device, Cells cells, double scale);

  Cells cells;
  double unit;    // In pixels: the side of a square cell, or the radius of the polar ones.
  Array samples;  // The three columns are how far down, how far across, and the weight.
};

// An f32 column for each spot, of no fixed scale. Cells and directions are turned by `angles`,
// which are in turns, and empty for a single cell.
Array gradient_histograms(const Array& image, const Spots& spots, const Array& angles,
                          const Neighbourhood& window);

}  // namespace kiln::ops
