#include "plot/panel.h"

#include <algorithm>

#include "plot/surface.h"

namespace kiln::plot {
namespace {

constexpr double title_height = 26;
constexpr std::array<Colour, 6> series_colours = {0x0060c0, 0xe06000, 0x009050,
                                                  0xc02080, 0x604090, 0x404040};

// The largest box of that shape, in the middle.
Box fitted(const Box& box, double aspect) {
  const double width = std::clamp(std::round(box.height * aspect), 1.0, box.width);
  const double height = std::clamp(std::round(box.width / aspect), 1.0, box.height);
  return {box.left + std::floor((box.width - width) / 2),
          box.top + std::floor((box.height - height) / 2), width, height};
}

}  // namespace

void Panel::clear() {
  title_.clear();
  image_.reset();
  series_.clear();
}

void Panel::remove(Series::Kind kind) {
  std::erase_if(series_, [&](const Series& series) { return series.kind == kind; });
  if (series_.empty()) clear();
}

void Panel::add(Image image, const std::string& title) {
  clear();
  image_ = std::move(image);
  title_ = title;
}

void Panel::add(Series series, const std::string& title) {
  if (series_.empty() || series_[0].dimensions != series.dimensions) clear();
  const auto place = std::ranges::upper_bound(series_, series.kind, {}, &Series::kind);
  series_.insert(place, std::move(series));
  if (!title.empty()) title_ = title;
}

void Panel::draw(Bitmap& bitmap, Box box, Camera camera) {
  if (box.width < 1 || box.height < 1) return;
  Canvas canvas(bitmap, box);
  if (!title_.empty() && box.height > 2 * title_height) {
    canvas.write(title_, {box.centre().x, box.top + title_height / 2}, {15});
    box.top += title_height;
    box.height -= title_height;
  }
  if (image_) canvas.paint(image_->bitmap, fitted(box, image_->aspect));
  if (!series_.empty()) draw_chart(canvas, box, camera);
  canvas.finish();
}

void Panel::draw_chart(Canvas& canvas, const Box& box, Camera camera) {
  const int dimensions = series_[0].dimensions;
  for (int axis = 0; axis < dimensions; ++axis) {
    std::vector<Point> extremes;
    for (const Series& series : series_) {
      if (const auto range = extent(series.points, axis))
        extremes.insert(extremes.end(), {Point{range->first}, Point{range->last}});
    }
    if (const auto range = extent(extremes, 0)) axes[axis].follow(*range);
  }
  const std::optional<View> view = dimensions == 2 ? draw_flat_view(canvas, box, axes)
                                                   : draw_solid_view(canvas, box, axes, camera);
  if (!view) return;

  const auto others = std::ranges::upper_bound(series_, Series::Kind::surface, {}, &Series::kind);
  if (others != series_.begin()) draw_surfaces(canvas, box, *view, {series_.begin(), others});
  for (auto series = others; series != series_.end(); ++series)
    draw_series(canvas, *view, *series, series_colours[(series - others) % series_colours.size()]);
}

}  // namespace kiln::plot
