// Kernels with a thread for each pixel. A group stays within one column, so only its row varies.
#pragma once

#include "exec/launch.h"

namespace kiln::ops {

// The extents of a stack of images.
struct Planes {
  ir::Value rows, columns;
};

class Pixel {
 public:
  // `line` counts columns through the whole stack.
  Pixel(Planes planes, ir::Value row, ir::Value line)
      : planes(planes), row(row), line(line), column(line % planes.columns) {}

  // The thread's own, which may lie past the end of its column.
  static Pixel of_thread(ir::Builder& builder, Planes planes) {
    const DType type = planes.rows.type();
    const ir::Value pieces = (planes.rows + (builder.threads() - 1)) / builder.threads();
    const ir::Value group = cast(builder.group(), type);
    const ir::Value line = group / pieces;
    return {planes, (group - line * pieces) * builder.threads() + cast(builder.thread(), type),
            line};
  }

  ir::Value exists() const { return row < planes.rows; }
  ir::Value place() const { return line * planes.rows + row; }
  // Of any pixel of the same image.
  ir::Value place_of(ir::Value i, ir::Value j) const {
    return (line - column + j) * planes.rows + i;
  }
  // Of a neighbour, where the image's edges repeat.
  template <class Offset>
  ir::Value clamped(Offset down, Offset across) const {
    return place_of(min(max(row + down, 0), planes.rows - 1),
                    min(max(column + across, 0), planes.columns - 1));
  }

  Planes planes;
  ir::Value row, line, column;
};

inline ir::Value is_within(ir::Value position, ir::Value extent) {
  return (position >= 0) & (position < extent);
}

template <class Body>
void for_each_pixel(ir::Builder& builder, Planes planes, const Body& body) {
  const Pixel pixel = Pixel::of_thread(builder, planes);
  builder.when(pixel.exists(), [&] { body(pixel); });
}

// The threads for a column of this height. There are few sizes, since each is a kernel to compile.
inline int threads_for(Index rows, int most) {
  return std::min(most, rows <= 32 ? 32 : rows <= 256 ? 256 : most);
}

inline Grid pixel_grid(const Shape& shape, int most_threads) {
  const int threads = threads_for(shape[0], most_threads);
  return {ceil_div(shape[0], threads) * (element_count(shape) / shape[0]), threads};
}

// Launches `write(builder, rows, columns, arguments…)` over images of this shape.
template <auto write, class... Arguments>
void launch_pixels(const char* name, Device& device, const Shape& shape,
                   const Arguments&... arguments) {
  with_threads(device, [&](int threads) {
    launch<write>(name, device, pixel_grid(shape, threads), shape[0], shape[1], arguments...);
  });
}

}  // namespace kiln::ops
