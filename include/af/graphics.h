/* Windows that show images and charts. A drawing in the whole window appears at once, and drawings
   in the cells of a grid appear at af_show. */
#pragma once

#include <af/array.h>
#include <af/defines.h>
#include <stddef.h>

AF_BEGIN_C

typedef void* af_window;

/* Where to draw. A row and col of -1 mean the whole window. The title may be null. */
typedef struct {
  int row;
  int col;
  const char* title;
  af_colormap cmap;
} af_cell;

/* A side has up to 16384 pixels. With KILN_FRAMES set, frames go to PNG files in that folder. */
AFAPI af_err af_create_window(af_window* out, int width, int height, const char* title);
AFAPI af_err af_destroy_window(af_window wind);

/* The window's place on the screen, its title, its size, and whether it is seen. */
AFAPI af_err af_set_position(af_window wind, unsigned x, unsigned y);
AFAPI af_err af_set_title(af_window wind, const char* title);
AFAPI af_err af_set_size(af_window wind, unsigned w, unsigned h);
AFAPI af_err af_set_visibility(af_window wind, bool is_visible);

/* Divides the window into cells. */
AFAPI af_err af_grid(af_window wind, int rows, int cols);

/* Shows what has been drawn in the cells. */
AFAPI af_err af_show(af_window wind);

/* Handles the window's events, and tells whether the user has closed it. */
AFAPI af_err af_is_window_closed(bool* out, af_window wind);

/* 1, 3 or 4 channels. Floats and b8 run from 0 to 1, and integers from 0 to 255. */
AFAPI af_err af_draw_image(af_window wind, af_array in, const af_cell* props);

/* A line through points: the rows of P, which has 2 or 3 columns, or else vectors of coordinates.
 */
AFAPI af_err af_draw_plot_nd(af_window wind, af_array P, const af_cell* props);
AFAPI af_err af_draw_plot_2d(af_window wind, af_array X, af_array Y, const af_cell* props);
AFAPI af_err af_draw_plot_3d(af_window wind, af_array X, af_array Y, af_array Z,
                             const af_cell* props);
AF_DEPRECATED("Use af_draw_plot_2d")
AFAPI af_err af_draw_plot(af_window wind, af_array X, af_array Y, const af_cell* props);
AF_DEPRECATED("Use af_draw_plot_nd")
AFAPI af_err af_draw_plot3(af_window wind, af_array P, const af_cell* props);

/* A marker at each point. */
AFAPI af_err af_draw_scatter_nd(af_window wind, af_array P, af_marker_type marker,
                                const af_cell* props);
AFAPI af_err af_draw_scatter_2d(af_window wind, af_array X, af_array Y, af_marker_type marker,
                                const af_cell* props);
AFAPI af_err af_draw_scatter_3d(af_window wind, af_array X, af_array Y, af_array Z,
                                af_marker_type marker, const af_cell* props);
AF_DEPRECATED("Use af_draw_scatter_2d")
AFAPI af_err af_draw_scatter(af_window wind, af_array X, af_array Y, af_marker_type marker,
                             const af_cell* props);
AF_DEPRECATED("Use af_draw_scatter_nd")
AFAPI af_err af_draw_scatter3(af_window wind, af_array P, af_marker_type marker,
                              const af_cell* props);

/* A bar for each count in X. Together they reach from minval to maxval. */
AFAPI af_err af_draw_hist(af_window wind, af_array X, double minval, double maxval,
                          const af_cell* props);

/* S holds heights. xVals and yVals have its dims, or are vectors for its rows and its columns. */
AFAPI af_err af_draw_surface(af_window wind, af_array xVals, af_array yVals, af_array S,
                             const af_cell* props);

/* An arrow from each point. The longest is about as long as the points are apart. */
AFAPI af_err af_draw_vector_field_nd(af_window wind, af_array points, af_array directions,
                                     const af_cell* props);
AFAPI af_err af_draw_vector_field_2d(af_window wind, af_array xPoints, af_array yPoints,
                                     af_array xDirs, af_array yDirs, const af_cell* props);
AFAPI af_err af_draw_vector_field_3d(af_window wind, af_array xPoints, af_array yPoints,
                                     af_array zPoints, af_array xDirs, af_array yDirs,
                                     af_array zDirs, const af_cell* props);

/* Fixes the axes, at the extremes of arrays (z may be null) or at numbers. Unless they are exact,
   the limits grow to round numbers. */
AFAPI af_err af_set_axes_limits_compute(af_window wind, af_array x, af_array y, af_array z,
                                        bool exact, const af_cell* props);
AFAPI af_err af_set_axes_limits_2d(af_window wind, float xmin, float xmax, float ymin, float ymax,
                                   bool exact, const af_cell* props);
AFAPI af_err af_set_axes_limits_3d(af_window wind, float xmin, float xmax, float ymin, float ymax,
                                   float zmin, float zmax, bool exact, const af_cell* props);

/* An axis whose title is null has none. */
AFAPI af_err af_set_axes_titles(af_window wind, const char* xtitle, const char* ytitle,
                                const char* ztitle, const af_cell* props);

/* printf formats for one number, such as "%.1f s". Null leaves the choice to the library. */
AFAPI af_err af_set_axes_label_format(af_window wind, const char* xformat, const char* yformat,
                                      const char* zformat, const af_cell* props);

AF_END_C

#ifdef __cplusplus

namespace af {

// Each drawing goes to the whole window or, after `window(row, col)`, to that cell.
class AFAPI Window {
 public:
  // By default it is 1280 by 720 pixels.
  Window();
  Window(const char* title);
  Window(int width, int height, const char* title = "ArrayFire");
  // Takes over the handle.
  Window(af_window window);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  // The handle, which stays the window's.
  af_window get() const { return wnd; }

  // As af_set_position, af_set_title, af_set_size and af_set_visibility.
  void setPos(unsigned x, unsigned y);
  void setTitle(const char* title);
  void setSize(unsigned w, unsigned h);
  void setVisibility(bool isVisible);
  // For later images and surfaces.
  void setColorMap(ColorMap cmap);

  // As af_draw_image.
  void image(const array& in, const char* title = NULL);

  // As af_draw_plot_nd and its like.
  void plot(const array& in, const char* title = NULL);
  void plot(const array& X, const array& Y, const char* title = NULL);
  void plot(const array& X, const array& Y, const array& Z, const char* title = NULL);
  AF_DEPRECATED("Use plot")
  void plot3(const array& in, const char* title = NULL);

  // As af_draw_scatter_nd and its like.
  void scatter(const array& in, markerType marker = AF_MARKER_POINT, const char* title = NULL);
  void scatter(const array& X, const array& Y, markerType marker = AF_MARKER_POINT,
               const char* title = NULL);
  void scatter(const array& X, const array& Y, const array& Z, markerType marker = AF_MARKER_POINT,
               const char* title = NULL);
  AF_DEPRECATED("Use scatter")
  void scatter3(const array& P, markerType marker = AF_MARKER_POINT, const char* title = NULL);

  // As af_draw_hist.
  void hist(const array& X, double minval, double maxval, const char* title = NULL);

  // S holds heights. Without xVals and yVals, x and y count its rows and its columns from 0.
  void surface(const array& S, const char* title = NULL);
  void surface(const array& xVals, const array& yVals, const array& S, const char* title = NULL);

  // As af_draw_vector_field_nd and its like.
  void vectorField(const array& points, const array& directions, const char* title = NULL);
  void vectorField(const array& xPoints, const array& yPoints, const array& xDirs,
                   const array& yDirs, const char* title = NULL);
  void vectorField(const array& xPoints, const array& yPoints, const array& zPoints,
                   const array& xDirs, const array& yDirs, const array& zDirs,
                   const char* title = NULL);

  // As af_set_axes_limits_compute and the other functions for axes.
  void setAxesLimits(const array& x, const array& y, bool exact = false);
  void setAxesLimits(const array& x, const array& y, const array& z, bool exact = false);
  void setAxesLimits(float xmin, float xmax, float ymin, float ymax, bool exact = false);
  void setAxesLimits(float xmin, float xmax, float ymin, float ymax, float zmin, float zmax,
                     bool exact = false);
  // Titles, and printf formats for one number. Any may be null.
  void setAxesTitles(const char* xtitle = "X-Axis", const char* ytitle = "Y-Axis",
                     const char* ztitle = NULL);
  void setAxesLabelFormat(const char* xformat = "%4.1f", const char* yformat = "%4.1f",
                          const char* zformat = NULL);

  // As af_grid.
  void grid(int rows, int cols);
  // Chooses the cell for what follows, until `show`.
  Window& operator()(int r, int c) {
    _r = r;
    _c = c;
    return *this;
  }
  // Shows what has been drawn in the cells.
  void show();

  // Whether the user has closed it.
  bool close();

 private:
  void initWindow(int width, int height, const char* title);

  af_window wnd;
  int _r;
  int _c;
  ColorMap _cmap;
};

}  // namespace af
#endif
