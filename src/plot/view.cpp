#include "plot/view.h"

#include <algorithm>
#include <numbers>

namespace kiln::plot {
namespace {

constexpr Colour grid_colour = 0xdcdcdc;
constexpr Colour border_colour = 0x606060;
constexpr Colour wall_colour = 0xf6f6f6;
constexpr double label_size = 12;
constexpr double title_size = 13;
constexpr double title_room = 20;
constexpr double gap = 7;

double widest(Canvas& canvas, const std::vector<Tick>& ticks) {
  double width = 0;
  for (const Tick& tick : ticks) width = std::max(width, canvas.width_of(tick.label, label_size));
  return std::ceil(width);
}

// As many as fit side by side along so many pixels.
std::vector<Tick> ticks_across(Canvas& canvas, const ChartAxis& axis, double length) {
  return axis.ticks(length / std::max(45.0, widest(canvas, axis.ticks(length / 45)) + 2 * gap));
}

std::vector<Tick> ticks_up(const ChartAxis& axis, double length) { return axis.ticks(length / 30); }

double room_for_title(const ChartAxis& axis) { return axis.title.empty() ? 0 : title_room; }

// A thin line is sharp if it runs through the middles of pixels.
Spot sharp(Spot spot) { return {std::floor(spot.x) + 0.5, std::floor(spot.y) + 0.5}; }

Point with(Point point, int axis, double share) {
  point[axis] = share;
  return point;
}

// The three sides of the cube that meet in its farthest corner.
void draw_walls(Canvas& canvas, const View& view, const Point& far,
                const std::array<std::vector<Tick>, 3>& ticks) {
  for (int wall = 0; wall < 3; ++wall) {
    const int first = (wall + 1) % 3;
    const int second = (wall + 2) % 3;
    const auto at = [&](double a, double b) {
      return view.spot(with(with(far, first, a), second, b));
    };
    const std::array outline = {at(0, 0), at(1, 0), at(1, 1), at(0, 1), at(0, 0)};
    canvas.fill(outline, wall_colour);
    for (const Tick& tick : ticks[first])
      canvas.stroke(at(tick.share, 0), at(tick.share, 1), grid_colour, 1);
    for (const Tick& tick : ticks[second])
      canvas.stroke(at(0, tick.share), at(1, tick.share), grid_colour, 1);
    canvas.stroke(outline, 0xa8a8a8, 1);
  }
}

// Labels the edge of the cube that runs along an axis and through a corner.
void label_edge(Canvas& canvas, const View& view, int axis, const Point& corner,
                const std::vector<Tick>& ticks, const std::string& title) {
  const auto at = [&](double share) { return view.spot(with(corner, axis, share)); };
  const Spot edge = view.edges[axis];
  if (edge.length() < 2 * label_size) return;
  Spot outwards = Spot{edge.y, -edge.x} * (1 / edge.length());
  const Spot from_centre = at(0.5) - view.spot({0.5, 0.5, 0.5});
  if (outwards.x * from_centre.x + outwards.y * from_centre.y < 0) outwards = outwards * -1;
  const Spot anchor =
      Spot{0.5, 0.5} - outwards * (0.5 / std::max(std::abs(outwards.x), std::abs(outwards.y)));
  canvas.stroke(at(0), at(1), border_colour, 1);
  for (const Tick& tick : ticks) {
    canvas.stroke(at(tick.share), at(tick.share) + outwards * 4, border_colour, 1);
    // Those at the ends lean inwards, to keep clear of the next edge's.
    const Spot lean = edge * ((0.5 - tick.share) * 2 * gap / edge.length());
    canvas.write(tick.label, at(tick.share) + outwards * (gap + 2) + lean, {label_size, anchor});
  }
  const double beyond = 2 * gap + 4 + widest(canvas, ticks) * std::abs(outwards.x) +
                        label_size * std::abs(outwards.y);
  canvas.write(title, at(0.5) + outwards * beyond,
               axis == 2 ? Lettering{title_size, {0.5, 1}, true} : Lettering{title_size, anchor});
}

}  // namespace

void Camera::turn(Spot drag) {
  constexpr double radians_per_pixel = 0.008;
  constexpr double steepest = std::numbers::pi / 2 - 0.01;
  azimuth -= drag.x * radians_per_pixel;
  elevation = std::clamp(elevation + drag.y * radians_per_pixel, -steepest, steepest);
}

std::optional<View> draw_flat_view(Canvas& canvas, const Box& box, const Axes& axes) {
  const auto& [x, y, z] = axes;
  Box inner = box;
  inner.top += label_size;
  inner.height -= 2 * label_size + 2 * gap + room_for_title(x);
  const std::vector<Tick> y_ticks = ticks_up(y, inner.height);
  inner.left += 2 * gap + widest(canvas, y_ticks) + room_for_title(y);
  const std::vector<Tick> x_ticks = ticks_across(canvas, x, box.right() - inner.left - 3 * gap);
  inner.width = box.right() - inner.left - gap - std::ceil(widest(canvas, x_ticks) / 2);
  if (inner.width < 1 || inner.height < 1) return std::nullopt;

  const View view = {{x.limits(), y.limits(), Range()},
                     sharp({inner.left, inner.bottom()}),
                     {{{inner.width, 0}, {0, -inner.height}}}};
  const auto at = [&](double across, double up) { return sharp(view.spot({across, up, 0})); };
  for (const Tick& tick : x_ticks) {
    canvas.stroke(at(tick.share, 0), at(tick.share, 1), grid_colour, 1);
    canvas.write(tick.label, at(tick.share, 0) + Spot{0, gap}, {label_size, {0.5, 0}});
  }
  for (const Tick& tick : y_ticks) {
    canvas.stroke(at(0, tick.share), at(1, tick.share), grid_colour, 1);
    canvas.write(tick.label, at(0, tick.share) - Spot{gap, 0}, {label_size, {1, 0.5}});
  }
  canvas.stroke(std::array{at(0, 0), at(1, 0), at(1, 1), at(0, 1), at(0, 0)}, border_colour, 1);
  canvas.write(x.title, {inner.centre().x, box.bottom() - gap}, {title_size, {0.5, 1}});
  canvas.write(y.title, {box.left + gap, inner.centre().y}, {title_size, {0.5, 0}, true});
  return view;
}

std::optional<View> draw_solid_view(Canvas& canvas, const Box& box, const Axes& axes,
                                    Camera camera) {
  const double side_room = widest(canvas, ticks_up(axes[2], box.height / 2)) + 3 * gap + title_room;
  const double bottom_room =
      label_size + 2 * gap + std::max(room_for_title(axes[0]), room_for_title(axes[1]));
  // The cube's size does not depend on the camera. Its longest diagonals must fit.
  const double tall = (box.height - bottom_room - gap) / std::numbers::sqrt3;
  const double wide = std::min((box.width - 2 * side_room) / std::numbers::sqrt2, 1.6 * tall);
  if (wide < 1) return std::nullopt;

  const Spot turn = {std::cos(camera.azimuth), std::sin(camera.azimuth)};
  const Spot rise = {std::cos(camera.elevation), std::sin(camera.elevation)};
  View view = {{axes[0].limits(), axes[1].limits(), axes[2].limits()}};
  view.edges = {{{wide * turn.x, tall * rise.y * turn.y},
                 {wide * turn.y, -tall * rise.y * turn.x},
                 {0, -tall * rise.x}}};
  view.nearness = {rise.x * turn.y, -rise.x * turn.x, rise.y};
  view.origin = box.centre() - Spot{0, (bottom_room - gap) / 2} - view.offset({0.5, 0.5, 0.5});

  const std::array ticks = {ticks_across(canvas, axes[0], view.edges[0].length()),
                            ticks_across(canvas, axes[1], view.edges[1].length()),
                            ticks_up(axes[2], view.edges[2].length())};
  Point far{};
  Point leftmost{};
  for (int axis = 0; axis < 3; ++axis) {
    far[axis] = view.nearness[axis] > 0 ? 0 : 1;
    leftmost[axis] = view.edges[axis].x > 0 ? 0 : 1;
  }
  draw_walls(canvas, view, far, ticks);
  const Point front = {1 - far[0], 1 - far[1], far[2]};
  for (int axis = 0; axis < 3; ++axis)
    label_edge(canvas, view, axis, axis == 2 ? leftmost : front, ticks[axis], axes[axis].title);
  return view;
}

}  // namespace kiln::plot
