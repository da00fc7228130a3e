#include "plot/series.h"

#include <algorithm>
#include <numbers>
#include <utility>

namespace kiln::plot {
namespace {

constexpr double line_width = 1.5;

// Cuts a segment down to its part inside the cube. False if there is none.
bool cut_to_cube(Point& from, Point& to) {
  if (is_inside(from) && is_inside(to)) return true;
  if (!is_finite(from) || !is_finite(to)) return false;
  for (int axis = 0; axis < 3; ++axis) {
    if (std::max(from[axis], to[axis]) < -cube_margin ||
        std::min(from[axis], to[axis]) > 1 + cube_margin)
      return false;
    // Measuring from the other end keeps the precision that a distant point lacks.
    for (const auto& [moved, kept] : {std::pair{&from, &to}, {&to, &from}}) {
      const double side = std::clamp((*moved)[axis], -cube_margin, 1 + cube_margin);
      if (side == (*moved)[axis]) continue;
      const double share = (side - (*kept)[axis]) / ((*moved)[axis] - (*kept)[axis]);
      for (int other = 0; other < 3; ++other)
        (*moved)[other] = std::lerp((*kept)[other], (*moved)[other], share);
      (*moved)[axis] = side;
    }
  }
  return true;
}

// Of each run of spots in one column of pixels, only the ends and the extremes can be seen.
std::vector<Spot> thinned(std::span<const Spot> path) {
  std::vector<Spot> kept;
  for (auto first = path.begin(); first != path.end();) {
    const auto end = std::find_if(
        first, path.end(), [&](Spot spot) { return std::floor(spot.x) != std::floor(first->x); });
    if (end - first <= 4) {
      kept.insert(kept.end(), first, end);
    } else {
      const auto [top, bottom] = std::ranges::minmax_element(first, end, {}, &Spot::y);
      kept.insert(kept.end(), {*first, *std::min(top, bottom), *std::max(top, bottom), end[-1]});
    }
    first = end;
  }
  return kept;
}

void draw_line(Canvas& canvas, const View& view, std::span<const Point> points, Colour colour) {
  std::vector<std::vector<Spot>> paths;
  std::vector<Spot> path;
  double length = 0;
  const auto end_path = [&] {
    const std::vector<Spot>& kept = paths.emplace_back(thinned(path));
    for (size_t next = 1; next < kept.size(); ++next)
      length += (kept[next] - kept[next - 1]).length();
    path.clear();
  };
  for (size_t next = 1; next < points.size(); ++next) {
    Point from = view.in_cube(points[next - 1]);
    Point to = view.in_cube(points[next]);
    if (!path.empty() && !is_inside(from)) end_path();
    if (!cut_to_cube(from, to)) continue;
    if (path.empty()) path.push_back(view.spot(from));
    path.push_back(view.spot(to));
  }
  end_path();
  // Smooth edges are slow, and cannot be seen in a line that covers much of the chart.
  constexpr double longest_smooth = 300'000;
  for (const std::vector<Spot>& part : paths) {
    if (length > longest_smooth) {
      canvas.scribble(part, colour);
    } else {
      canvas.stroke(part, colour, line_width);
    }
  }
}

Bitmap picture_of(Marker marker, Colour colour) {
  const int side = marker == Marker::point ? 5 : 13;
  Bitmap picture({side, side});
  Canvas canvas(picture, {0, 0, 1.0 * side, 1.0 * side});
  // The corners of a regular polygon, turned from the top by a share of one side.
  const auto corners = [&](int count, double radius, double turn) {
    std::vector<Spot> spots;
    for (int corner = 0; corner <= count; ++corner) {
      const double angle = 2 * std::numbers::pi * (corner + turn) / count;
      spots.push_back(Spot{side / 2.0, side / 2.0} +
                      Spot{std::sin(angle), -std::cos(angle)} * radius);
    }
    return spots;
  };
  const auto spokes = [&](int count, double turn) {
    const std::vector<Spot> ends = corners(count, 4.5, turn);
    for (int end = 0; end < count / 2; ++end)
      canvas.stroke(ends[end], ends[end + count / 2], colour, 1);
  };
  switch (marker) {
    case Marker::none: break;
    case Marker::point: canvas.fill(corners(16, 2, 0), colour); break;
    case Marker::circle: canvas.stroke(corners(24, 4, 0), colour, line_width); break;
    case Marker::square: canvas.stroke(corners(4, 4 * std::numbers::sqrt2, 0.5), colour, 1); break;
    case Marker::triangle: canvas.stroke(corners(3, 5, 0), colour, line_width); break;
    case Marker::cross: spokes(4, 0.5); break;
    case Marker::plus: spokes(4, 0); break;
    case Marker::star: spokes(8, 0); break;
  }
  canvas.finish();
  return picture;
}

struct Placed {
  Spot spot;
  size_t number;
};

// The first visible point in each pixel. So the work has a bound, however many there are.
std::vector<Placed> one_for_each_pixel(Size size, const View& view, std::span<const Point> points) {
  std::vector<bool> is_taken(static_cast<size_t>(size.width) * size.height);
  std::vector<Placed> placed;
  for (size_t number = 0; number < points.size(); ++number) {
    const Point point = view.in_cube(points[number]);
    if (!is_inside(point)) continue;
    const Spot spot = view.spot(point);
    auto taken =
        is_taken.at(static_cast<size_t>(spot.y) * size.width + static_cast<size_t>(spot.x));
    if (!taken) placed.push_back({spot, number});
    taken = true;
  }
  return placed;
}

void draw_markers(Canvas& canvas, const View& view, const Series& series, Colour colour) {
  std::vector<Spot> spots;
  for (const Placed& placed : one_for_each_pixel(canvas.size(), view, series.points))
    spots.push_back(placed.spot);
  canvas.stamp(picture_of(series.marker, colour), spots);
}

void draw_bars(Canvas& canvas, const View& view, std::span<const Point> corners, Colour colour) {
  const auto pixel = [&](const Point& corner) {
    const Point point = view.in_cube(corner);
    const Spot spot =
        view.spot({std::clamp(point[0], 0.0, 1.0), std::clamp(point[1], 0.0, 1.0), 0});
    return Spot{std::ceil(spot.x), std::floor(spot.y)};
  };
  Box last;
  for (size_t first = 0; first < corners.size(); first += 2) {
    if (!is_finite(corners[first + 1])) continue;
    const auto [least, most] =
        std::minmax({view.in_cube(corners[first])[0], view.in_cube(corners[first + 1])[0]});
    if (most <= 0 || least >= 1) continue;
    const Spot a = pixel(corners[first]);
    const Spot b = pixel(corners[first + 1]);
    // A narrow bar still has one pixel, and wide ones have a gap between them.
    const double width = std::abs(a.x - b.x);
    const Box bar = {std::min(a.x, b.x), std::min(a.y, b.y),
                     width > 4 ? width - 1 : std::max(width, 1.0), std::abs(a.y - b.y)};
    // Those in one column of pixels are drawn as one.
    if (bar.left == last.left && bar.width == last.width) {
      const double top = std::min(bar.top, last.top);
      last = {bar.left, top, bar.width, std::max(bar.bottom(), last.bottom()) - top};
    } else {
      canvas.fill(std::exchange(last, bar), colour);
    }
  }
  canvas.fill(last, colour);
}

void draw_arrows(Canvas& canvas, const View& view, const Series& series, Colour colour) {
  const std::vector<Placed> tails = one_for_each_pixel(canvas.size(), view, series.points);
  std::vector<Spot> ways;
  double longest = 0;
  for (const Placed& tail : tails) {
    Point way = series.directions[tail.number];
    for (int axis = 0; axis < 3; ++axis) way[axis] /= view.limits[axis].span();
    ways.push_back(view.offset(way));
    if (std::isfinite(ways.back().length())) longest = std::max(longest, ways.back().length());
  }
  const double area = view.edges[0].length() * view.edges[1].length();
  const double spacing =
      std::sqrt(area) / std::max(std::pow(tails.size(), 1.0 / series.dimensions), 8.0);
  for (size_t arrow = 0; arrow < tails.size(); ++arrow) {
    if (!std::isfinite(ways[arrow].length())) continue;
    const Spot way = longest > 0
                         ? Spot{ways[arrow].x / longest, ways[arrow].y / longest} * (0.9 * spacing)
                         : Spot();
    const Spot tail = tails[arrow].spot;
    if (way.length() < 1) {
      canvas.fill(Box{std::floor(tail.x), std::floor(tail.y), 1, 1}, colour);
      continue;
    }
    const Spot tip = tail + way;
    const Spot head = way * std::min(0.4, 8 / way.length());
    const Spot barb = Spot{head.y, -head.x} * 0.45;
    canvas.stroke(std::array{tail, tip, tip - head + barb, tip, tip - head - barb}, colour, 1);
  }
}

}  // namespace

std::optional<Range> extent(std::span<const Point> points, int axis) {
  Range range = {INFINITY, -INFINITY};
  for (const Point& point : points) {
    if (is_finite(point))
      range = {std::min(range.first, point[axis]), std::max(range.last, point[axis])};
  }
  return range.first <= range.last ? std::optional(range) : std::nullopt;
}

void draw_series(Canvas& canvas, const View& view, const Series& series, Colour colour) {
  if (series.kind == Series::Kind::line) draw_line(canvas, view, series.points, colour);
  if (series.kind == Series::Kind::markers) draw_markers(canvas, view, series, colour);
  if (series.kind == Series::Kind::bars) draw_bars(canvas, view, series.points, colour);
  if (series.kind == Series::Kind::arrows) draw_arrows(canvas, view, series, colour);
}

}  // namespace kiln::plot
