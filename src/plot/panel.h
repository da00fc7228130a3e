// What one cell of a window holds: an image or a chart, under a title.
#pragma once

#include "plot/series.h"

namespace kiln::plot {

struct Image {
  Bitmap bitmap;  // It may have fewer pixels than the array had.
  double aspect;  // The array's width over its height.
};

class Panel {
 public:
  Axes axes;

  // The axes stay.
  void clear();
  // Takes away what a series of this kind replaces.
  void remove(Series::Kind kind);

  // An image replaces everything. A series joins those with as many dimensions.
  void add(Image image, const std::string& title);
  void add(Series series, const std::string& title);

  // The box is of whole pixels.
  void draw(Bitmap& bitmap, Box box, Camera camera);

 private:
  void draw_chart(Canvas& canvas, const Box& box, Camera camera);

  std::string title_;
  std::optional<Image> image_;
  std::vector<Series> series_;  // In the order of their kinds.
};

}  // namespace kiln::plot
