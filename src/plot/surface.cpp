#include "plot/surface.h"

#include <algorithm>

namespace kiln::plot {
namespace {

double dot(const Point& a, const Point& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
double cross(Spot a, Spot b) { return a.x * b.y - a.y * b.x; }

// How bright a triangle is on either side, up to 255.
uint32_t lighting(const std::array<Point, 3>& corners) {
  const auto& [a, b, c] = corners;
  Point normal{};
  for (int axis = 0; axis < 3; ++axis) {
    const int next = (axis + 1) % 3;
    const int last = (axis + 2) % 3;
    normal[axis] =
        (b[next] - a[next]) * (c[last] - a[last]) - (b[last] - a[last]) * (c[next] - a[next]);
  }
  constexpr Point light = {-0.36, -0.48, 0.8};
  const double facing = dot(normal, light) / std::sqrt(dot(normal, normal));
  return std::isfinite(facing) ? static_cast<uint32_t>(165 + 90 * std::min(std::abs(facing), 1.0))
                               : 255;
}

class Raster {
 public:
  Raster(const Box& box, const View& view)
      : view_(view),
        picture_({static_cast<int>(box.width), static_cast<int>(box.height)}),
        nearest_(picture_.pixels.size(), -INFINITY) {
    // Whole coordinates are then the middles of pixels.
    view_.origin = view.origin - Spot{box.left + 0.5, box.top + 0.5};
  }

  const Bitmap& picture() const { return picture_; }

  void add(const Series& surface) {
    colours_ =
        colours_of(surface.colours == ColourMap::grey ? ColourMap::viridis : surface.colours);
    const size_t rows = surface.rows;
    const auto at = [&](size_t position) { return view_.in_cube(surface.points[position]); };
    for (size_t top = 0; top + rows < surface.points.size(); top += rows) {
      for (size_t first = top; first + 1 < top + rows; ++first) {
        const Point below = at(first + 1);
        const Point beside = at(first + rows);
        add({at(first), below, beside});
        add({at(first + rows + 1), beside, below});
      }
    }
  }

 private:
  void add(const std::array<Point, 3>& corners) {
    const Spot a = view_.spot(corners[0]);
    const Spot b = view_.spot(corners[1]);
    const Spot c = view_.spot(corners[2]);
    const double area = cross(b - a, c - a);
    if (area == 0 || !std::isfinite(area)) return;
    const auto whole = [](std::initializer_list<double> ends, int count) {
      return std::pair{
          static_cast<int>(std::ceil(std::clamp<double>(std::min(ends), 0, count))),
          static_cast<int>(std::floor(std::clamp<double>(std::max(ends), -1, count - 1)))};
    };
    const auto [left, right] = whole({a.x, b.x, c.x}, picture_.size.width);
    const auto [top, bottom] = whole({a.y, b.y, c.y}, picture_.size.height);
    if (left > right || top > bottom) return;
    const uint32_t light = lighting(corners);
    for (int y = top; y <= bottom; ++y) {
      for (int x = left; x <= right; ++x) {
        const Spot pixel = {1.0 * x, 1.0 * y};
        const Point weights = {cross(b - pixel, c - pixel) / area,
                               cross(c - pixel, a - pixel) / area,
                               cross(a - pixel, b - pixel) / area};
        if (std::ranges::min(weights) < 0) continue;
        Point point{};
        for (int axis = 0; axis < 3; ++axis)
          point[axis] = dot(weights, {corners[0][axis], corners[1][axis], corners[2][axis]});
        if (is_inside(point)) put(picture_.position(x, y), point, light);
      }
    }
  }

  void put(size_t position, const Point& point, uint32_t light) {
    const auto nearness = static_cast<float>(dot(point, view_.nearness));
    if (nearness <= nearest_[position]) return;
    nearest_[position] = nearness;
    picture_.pixels[position] = opaque | faded(colours_[std::lround(255 * point[2])], light);
  }

  View view_;
  Bitmap picture_;
  std::vector<float> nearest_;
  std::array<Colour, 256> colours_{};
};

}  // namespace

void draw_surfaces(Canvas& canvas, const Box& box, const View& view,
                   std::span<const Series> surfaces) {
  Raster raster(box, view);
  for (const Series& surface : surfaces) raster.add(surface);
  canvas.paint(raster.picture(), box);
}

}  // namespace kiln::plot
