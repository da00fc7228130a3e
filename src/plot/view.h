// Where a chart's data lies on the canvas, and the box, grid and labels around it.
#pragma once

#include "plot/axis.h"
#include "plot/canvas.h"

namespace kiln::plot {

using Point = std::array<double, 3>;

// From where a chart of three dimensions is seen, in radians.
struct Camera {
  double azimuth = 0.55;
  double elevation = 0.5;

  void turn(Spot drag);
};

// A parallel projection. The limits of the axes are the sides of the unit cube.
struct View {
  std::array<Range, 3> limits;
  Spot origin;
  std::array<Spot, 3> edges;  // Of the cube, from the origin.
  Point nearness{};           // How much each edge comes towards the eye.

  Point in_cube(const Point& data) const {
    return {limits[0].share(data[0]), limits[1].share(data[1]), limits[2].share(data[2])};
  }
  Spot offset(const Point& way) const {
    return edges[0] * way[0] + edges[1] * way[1] + edges[2] * way[2];
  }
  Spot spot(const Point& point) const { return origin + offset(point); }
};

// Rounded limits may miss the data by a hair.
inline constexpr double cube_margin = 1e-5;

// False for NaN.
inline bool is_inside(const Point& point) {
  const auto fits = [](double share) { return share >= -cube_margin && share <= 1 + cube_margin; };
  return fits(point[0]) && fits(point[1]) && fits(point[2]);
}

inline bool is_finite(const Point& point) { return std::isfinite(point[0] + point[1] + point[2]); }

// Each draws what lies behind the data. It gives nothing if the box leaves no room for the data.
std::optional<View> draw_flat_view(Canvas& canvas, const Box& box, const Axes& axes);
std::optional<View> draw_solid_view(Canvas& canvas, const Box& box, const Axes& axes,
                                    Camera camera);

}  // namespace kiln::plot
