// One set of data in a chart. What is not finite, or lies outside the limits, is left out.
#pragma once

#include "plot/colour_map.h"
#include "plot/view.h"

namespace kiln::plot {

// The order is that of af_marker_type.
enum class Marker { none, point, circle, square, triangle, cross, plus, star };

struct Series {
  // In the order in which they are drawn.
  enum class Kind { surface, bars, arrows, line, markers };

  Kind kind;
  int dimensions;
  std::vector<Point> points;      // A bar is two opposite corners.
  std::vector<Point> directions;  // Of arrows.
  Marker marker = Marker::point;
  size_t rows = 0;  // Of a surface, whose points are in column-major order.
  ColourMap colours = ColourMap::grey;
};

// The least and greatest coordinate of the finite points, if there are any.
std::optional<Range> extent(std::span<const Point> points, int axis);

// For every kind but a surface.
void draw_series(Canvas& canvas, const View& view, const Series& series, Colour colour);

}  // namespace kiln::plot
