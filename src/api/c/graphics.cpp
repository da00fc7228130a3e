#include "af/graphics.h"

#include <cmath>

#include "api/c/entry.h"
#include "api/c/handle_table.h"
#include "ops/data/arrange.h"
#include "plot/from_arrays.h"
#include "plot/window.h"

namespace kiln::api {
namespace {

using plot::Series;

struct Named {
  af_array handle;
  const char* name;
};

HandleTable<plot::Window>& windows() {
  static auto* const table = new HandleTable<plot::Window>('W');
  return *table;
}

plot::Window& window_of(af_window wind) { return windows().at(wind, "wind", "a window"); }

plot::Size to_size(Index width, Index height) {
  constexpr Index longest = 16384;
  if (std::min(width, height) < 1 || std::max(width, height) > longest) {
    fail(Error::argument, "the size is {} by {}, but a side must have from 1 to {} pixels", width,
         height, longest);
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

plot::Place to_place(const af_cell* props) {
  require_pointer(props, "props");
  if (props->row < 0 || props->col < 0) return std::nullopt;
  return plot::Cell{props->row, props->col};
}

std::string or_empty(const char* words) { return words != nullptr ? words : ""; }

plot::ColourMap to_colour_map(const af_cell* props) {
  require_pointer(props, "props");
  if (static_cast<unsigned>(props->cmap) > AF_COLORMAP_VIRIDIS)
    refuse_enum("cmap", props->cmap, "af_colormap");
  return static_cast<plot::ColourMap>(props->cmap);
}

Array real_array(Named array) { return real_operand(unwrap(array.handle, array.name), array.name); }

bool is_line(const Array& array) { return array.elements() <= 1 || is_vector(array.shape()); }

// Vectors of one length, as columns.
std::vector<Array> vectors(std::initializer_list<Named> arguments) {
  std::vector<Array> columns;
  for (const Named& argument : arguments) {
    const Array array = real_array(argument);
    if (!is_line(array)) fail(Error::size, "{} is {}, but must be a vector", argument.name, array);
    if (!columns.empty() && array.elements() != columns[0].elements()) {
      fail(Error::size, "{} is {}, but must have the {} elements of {}", argument.name, array,
           columns[0].elements(), arguments.begin()->name);
    }
    columns.push_back(flat(array));
  }
  return columns;
}

std::vector<Array> columns_of(const Array& matrix, const char* name) {
  if (matrix.size(2) != 1 || matrix.size(3) != 1 || matrix.size(1) < 2 || matrix.size(1) > 3)
    fail(Error::size, "{} is {}, but must have a row for each point, and 2 or 3 columns", name,
         matrix);
  std::vector<Array> columns;
  for (Index axis = 0; axis < matrix.size(1); ++axis)
    columns.push_back(ops::slice(matrix, 1, {axis, 1}));
  return columns;
}

// The older functions also take the three coordinates of one point after another.
std::vector<Array> triples_of(const Array& points) {
  const bool is_interleaved =
      points.size(1) != 3 && points.elements() % 3 == 0 &&
      (is_line(points) || (points.size(0) == 3 && numdims(points.shape()) == 2));
  if (!is_interleaved) return columns_of(points, "P");
  return columns_of(ops::transpose(reshape(points, {3, points.elements() / 3, 1, 1})), "P");
}

Series series_of(Series::Kind kind, std::span<const Array> coordinates) {
  return {kind, static_cast<int>(coordinates.size()), plot::points_of(coordinates)};
}

void draw(af_window wind, Series series, const af_cell* props) {
  const plot::Place place = to_place(props);
  window_of(wind).draw(place, std::move(series), or_empty(props->title));
}

void draw_line(af_window wind, std::span<const Array> coordinates, const af_cell* props) {
  draw(wind, series_of(Series::Kind::line, coordinates), props);
}

void draw_markers(af_window wind, std::span<const Array> coordinates, af_marker_type marker,
                  const af_cell* props) {
  if (static_cast<unsigned>(marker) > AF_MARKER_STAR)
    refuse_enum("marker", marker, "af_marker_type");
  Series series = series_of(Series::Kind::markers, coordinates);
  series.marker = static_cast<plot::Marker>(marker);
  draw(wind, std::move(series), props);
}

// The columns of the points come first, and then those of the directions.
void draw_arrows(af_window wind, std::span<const Array> columns, const af_cell* props) {
  Series series = series_of(Series::Kind::arrows, columns.first(columns.size() / 2));
  series.directions = plot::points_of(columns.last(columns.size() / 2));
  draw(wind, std::move(series), props);
}

// x, y and z, each with the dims of the grid.
std::array<Array, 3> surface_grid(const Array& x, const Array& y, const Array& heights) {
  if (is_line(x) && is_line(y) && x.elements() * y.elements() == heights.elements()) {
    const Shape shape = {x.elements(), y.elements(), 1, 1};
    if (is_line(heights) || heights.shape() == shape) {
      return {broadcast(flat(x), shape), broadcast(ops::transpose(flat(y)), shape),
              reshape(heights, shape)};
    }
  }
  if (x.shape() != heights.shape() || y.shape() != heights.shape()) {
    fail(Error::size,
         "xVals is {} and yVals is {}, but they must have the dims of S {}, or be vectors for its "
         "rows and its columns",
         x, y, heights);
  }
  return {x, y, heights};
}

plot::Range to_range(double first, double last, const char* name) {
  if (!std::isfinite(first) || !std::isfinite(last))
    fail(Error::argument, "{} runs from {} to {}, but both must be finite", name, first, last);
  return {plot::bounded(first), plot::bounded(last)};
}

plot::Range range_of(Named argument) {
  const Array array = real_array(argument);
  const std::optional<plot::Range> range = plot::extent(plot::points_of({&array, 1}), 0);
  if (!range) fail(Error::argument, "{} is {}, and has no finite element", argument.name, array);
  return *range;
}

void change_axes(af_window wind, const af_cell* props,
                 const std::function<void(plot::Axes&)>& change) {
  window_of(wind).change_axes(to_place(props), change);
}

void set_limits(af_window wind, const std::vector<plot::Range>& ranges, bool exact,
                const af_cell* props) {
  change_axes(wind, props, [&](plot::Axes& axes) {
    for (size_t axis = 0; axis < ranges.size(); ++axis) axes[axis].fix(ranges[axis], exact);
  });
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_create_window(af_window* out, int width, int height, const char* title) {
  return entry(out, [&] {
    return windows().add(plot::open_screen(to_size(width, height), or_empty(title)));
  });
}

af_err af_destroy_window(af_window wind) {
  return entry([&] {
    if (wind == nullptr) return;
    window_of(wind);
    windows().remove(wind);
  });
}

af_err af_set_position(af_window wind, unsigned x, unsigned y) {
  // A position left of or above the main screen arrives as a negative number that has wrapped.
  return entry([&] { window_of(wind).move(static_cast<int>(x), static_cast<int>(y)); });
}

af_err af_set_title(af_window wind, const char* title) {
  return entry([&] { window_of(wind).rename(or_empty(title)); });
}

af_err af_set_size(af_window wind, unsigned w, unsigned h) {
  return entry([&] { window_of(wind).resize(to_size(w, h)); });
}

af_err af_set_visibility(af_window wind, bool is_visible) {
  return entry([&] { window_of(wind).set_visible(is_visible); });
}

af_err af_grid(af_window wind, int rows, int cols) {
  return entry([&] {
    if (rows < 1 || cols < 1)
      fail(Error::argument, "rows is {} and cols is {}, but both must be at least 1", rows, cols);
    window_of(wind).divide(rows, cols);
  });
}

af_err af_show(af_window wind) {
  return entry([&] { window_of(wind).show(); });
}

af_err af_is_window_closed(bool* out, af_window wind) {
  return entry(out, [&] { return window_of(wind).is_closed(); });
}

af_err af_draw_image(af_window wind, af_array in, const af_cell* props) {
  return entry([&] {
    plot::Window& window = window_of(wind);
    const plot::Place place = to_place(props);
    const Array image = real_array({in, "in"});
    const Index channels = image.size(2);
    if (image.is_empty() || channels == 2 || channels > 4 || image.size(3) != 1)
      fail(Error::size, "in is {}, but must be one picture with 1, 3 or 4 channels", image);
    window.draw(place, plot::image_of(image, to_colour_map(props), window.size_of(place)),
                or_empty(props->title));
  });
}

af_err af_draw_plot_nd(af_window wind, af_array P, const af_cell* props) {
  return entry([&] { draw_line(wind, columns_of(real_array({P, "P"}), "P"), props); });
}

af_err af_draw_plot_2d(af_window wind, af_array X, af_array Y, const af_cell* props) {
  return entry([&] { draw_line(wind, vectors({{X, "X"}, {Y, "Y"}}), props); });
}

af_err af_draw_plot_3d(af_window wind, af_array X, af_array Y, af_array Z, const af_cell* props) {
  return entry([&] { draw_line(wind, vectors({{X, "X"}, {Y, "Y"}, {Z, "Z"}}), props); });
}

af_err af_draw_plot(af_window wind, af_array X, af_array Y, const af_cell* props) {
  return entry([&] { draw_line(wind, vectors({{X, "X"}, {Y, "Y"}}), props); });
}

af_err af_draw_plot3(af_window wind, af_array P, const af_cell* props) {
  return entry([&] { draw_line(wind, triples_of(real_array({P, "P"})), props); });
}

af_err af_draw_scatter_nd(af_window wind, af_array P, af_marker_type marker, const af_cell* props) {
  return entry([&] { draw_markers(wind, columns_of(real_array({P, "P"}), "P"), marker, props); });
}

af_err af_draw_scatter_2d(af_window wind, af_array X, af_array Y, af_marker_type marker,
                          const af_cell* props) {
  return entry([&] { draw_markers(wind, vectors({{X, "X"}, {Y, "Y"}}), marker, props); });
}

af_err af_draw_scatter_3d(af_window wind, af_array X, af_array Y, af_array Z, af_marker_type marker,
                          const af_cell* props) {
  return entry([&] { draw_markers(wind, vectors({{X, "X"}, {Y, "Y"}, {Z, "Z"}}), marker, props); });
}

af_err af_draw_scatter(af_window wind, af_array X, af_array Y, af_marker_type marker,
                       const af_cell* props) {
  return entry([&] { draw_markers(wind, vectors({{X, "X"}, {Y, "Y"}}), marker, props); });
}

af_err af_draw_scatter3(af_window wind, af_array P, af_marker_type marker, const af_cell* props) {
  return entry([&] { draw_markers(wind, triples_of(real_array({P, "P"})), marker, props); });
}

af_err af_draw_hist(af_window wind, af_array X, double minval, double maxval,
                    const af_cell* props) {
  return entry([&] {
    const plot::Range range = to_range(minval, maxval, "the histogram");
    draw(wind, {Series::Kind::bars, 2, plot::bars_of(vectors({{X, "X"}})[0], range)}, props);
  });
}

af_err af_draw_surface(af_window wind, af_array xVals, af_array yVals, af_array S,
                       const af_cell* props) {
  return entry([&] {
    const auto grid = surface_grid(real_array({xVals, "xVals"}), real_array({yVals, "yVals"}),
                                   real_array({S, "S"}));
    const Array& heights = grid[2];
    if (heights.size(0) < 2 || heights.size(1) < 2 || numdims(heights.shape()) != 2)
      fail(Error::size, "S is {}, but must be a matrix of at least 2 by 2", heights);
    auto series = series_of(Series::Kind::surface, grid);
    series.rows = heights.size(0);
    series.colours = to_colour_map(props);
    draw(wind, std::move(series), props);
  });
}

af_err af_draw_vector_field_nd(af_window wind, af_array points, af_array directions,
                               const af_cell* props) {
  return entry([&] {
    const Array tails = real_array({points, "points"});
    const Array ways = real_array({directions, "directions"});
    std::vector<Array> columns = columns_of(tails, "points");
    if (ways.shape() != tails.shape())
      fail(Error::size, "directions is {}, but must have the dims of points {}", ways, tails);
    std::ranges::move(columns_of(ways, "directions"), std::back_inserter(columns));
    draw_arrows(wind, columns, props);
  });
}

af_err af_draw_vector_field_2d(af_window wind, af_array xPoints, af_array yPoints, af_array xDirs,
                               af_array yDirs, const af_cell* props) {
  return entry([&] {
    draw_arrows(
        wind,
        vectors({{xPoints, "xPoints"}, {yPoints, "yPoints"}, {xDirs, "xDirs"}, {yDirs, "yDirs"}}),
        props);
  });
}

af_err af_draw_vector_field_3d(af_window wind, af_array xPoints, af_array yPoints, af_array zPoints,
                               af_array xDirs, af_array yDirs, af_array zDirs,
                               const af_cell* props) {
  return entry([&] {
    const auto columns = vectors({{xPoints, "xPoints"},
                                  {yPoints, "yPoints"},
                                  {zPoints, "zPoints"},
                                  {xDirs, "xDirs"},
                                  {yDirs, "yDirs"},
                                  {zDirs, "zDirs"}});
    draw_arrows(wind, columns, props);
  });
}

af_err af_set_axes_limits_compute(af_window wind, af_array x, af_array y, af_array z, bool exact,
                                  const af_cell* props) {
  return entry([&] {
    std::vector ranges = {range_of({x, "x"}), range_of({y, "y"})};
    if (z != nullptr) ranges.push_back(range_of({z, "z"}));
    set_limits(wind, ranges, exact, props);
  });
}

af_err af_set_axes_limits_2d(af_window wind, float xmin, float xmax, float ymin, float ymax,
                             bool exact, const af_cell* props) {
  return entry([&] {
    set_limits(wind, {to_range(xmin, xmax, "x"), to_range(ymin, ymax, "y")}, exact, props);
  });
}

af_err af_set_axes_limits_3d(af_window wind, float xmin, float xmax, float ymin, float ymax,
                             float zmin, float zmax, bool exact, const af_cell* props) {
  return entry([&] {
    set_limits(wind,
               {to_range(xmin, xmax, "x"), to_range(ymin, ymax, "y"), to_range(zmin, zmax, "z")},
               exact, props);
  });
}

af_err af_set_axes_titles(af_window wind, const char* xtitle, const char* ytitle,
                          const char* ztitle, const af_cell* props) {
  return entry([&] {
    change_axes(wind, props, [&](plot::Axes& axes) {
      axes[0].title = or_empty(xtitle);
      axes[1].title = or_empty(ytitle);
      axes[2].title = or_empty(ztitle);
    });
  });
}

af_err af_set_axes_label_format(af_window wind, const char* xformat, const char* yformat,
                                const char* zformat, const af_cell* props) {
  return entry([&] {
    const auto checked = [](const char* format, const char* name) {
      // Programs compiled against ArrayFire pass its default, in which the % has slipped.
      return plot::LabelFormat(or_empty(format) == "4.1%f" ? "%4.1f" : or_empty(format), name);
    };
    const std::array formats = {checked(xformat, "xformat"), checked(yformat, "yformat"),
                                checked(zformat, "zformat")};
    change_axes(wind, props, [&](plot::Axes& axes) {
      for (size_t axis = 0; axis < axes.size(); ++axis) axes[axis].format = formats[axis];
    });
  });
}
