#include "ops/image/filters.h"

#include "exec/tracing.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"
#include "ops/signal/convolve.h"

namespace kiln::ops {
namespace {

using ir::Value;

constexpr Index most_unrolled_taps = 33;
constexpr int strip_width = 8;

// A group filters a strip of columns across into its own memory, sharing the loads between them,
// and then down from there. Its last `height` - 1 threads only supply the others.
void write_separable(ir::Builder& builder, Elements in, Elements down, Elements across,
                     Elements out, Value rows, Value columns, Index height, Index width) {
  const DType type = in.index_type();
  const int threads = builder.threads();
  const Index made = threads - height + 1;
  const Value pieces = (rows + (made - 1)) / made;
  const Value strips = (columns + (strip_width - 1)) / strip_width;
  const Value group = cast(builder.group(), type);
  const Value strip = group / pieces;
  const Value first_column = strip % strips * strip_width;
  const Value first_line = strip / strips * columns + first_column;
  const Value row = group % pieces * made + cast(builder.thread(), type);

  const Value source_row = row - (height - 1) / 2;
  const auto source = [&](Index offset) {
    return in
        .load((first_line + offset) * rows + source_row,
              is_within(source_row, rows) & is_within(first_column + offset, columns))
        .real;
  };
  const ir::MemoryId halfway = builder.shared(in.type(), strip_width * threads);
  std::vector<Value> totals(strip_width, builder.constant(0, in.type()));
  for (Index step = 0; step < width + strip_width - 1; ++step) {
    const Value element = source(step - (width - 1) / 2);
    for (Index own = std::max<Index>(step - width + 1, 0);
         own < std::min<Index>(step + 1, strip_width); ++own)
      totals[own] =
          multiply_add(element, across.load(like(row, width - 1 - step + own)).real, totals[own]);
  }
  for (int own = 0; own < strip_width; ++own)
    builder.store(halfway, builder.thread() + own * threads, totals[own]);
  builder.barrier();
  builder.repeat(min(columns - first_column, strip_width), [&](Value own) {
    builder.when((builder.thread() < made) & (row < rows), [&] {
      const Value first = cast(own, DType::s32) * threads + builder.thread();
      Value total = builder.constant(0, in.type());
      for (Index tap = 0; tap < height; ++tap)
        total = multiply_add(builder.load(halfway, first + tap),
                             down.load(like(row, height - 1 - tap)).real, total);
      out.store((first_line + own) * rows + row, total);
    });
  });
}

void write_sobel(ir::Builder& builder, Value rows, Value columns, Elements in, Elements down,
                 Elements across) {
  for_each_pixel(builder, {rows, columns}, [&](const Pixel& pixel) {
    const auto slopes = sobel_at(pixel, in, widened(down.type()));
    down.store(pixel.place(), slopes[0]);
    across.store(pixel.place(), slopes[1]);
  });
}

}  // namespace

Array gaussian_kernel(Device& device, const std::array<Index, 2>& extents,
                      const std::array<double, 2>& deviations) {
  const auto bell = [&](int axis) {
    const Array at = coordinate(device, DType::f32, {extents[0], extents[1]}, axis);
    const Array offset = at - scalar_like(at, static_cast<double>(extents[axis] - 1) / 2);
    // Measuring from the nearest element keeps a narrow bell from being all zeros.
    const Array square = offset * offset - scalar_like(at, extents[axis] % 2 == 0 ? 0.25 : 0);
    const Array deviation = scalar_like(at, deviations[axis]);
    const Array height = apply(ir::Op::exp, square / deviation / deviation * scalar_like(at, -0.5));
    return height / sum(height, every_axis);
  };
  return bell(0) * bell(1);
}

Array convolve_separably(const Array& x, const Array& down, const Array& across) {
  const std::array taps = {cast(laid_along(down, 0, x.rank()), x.type()),
                           cast(laid_along(across, 1, x.rank()), x.type())};
  const Index height = down.elements();
  const Index width = across.elements();
  return with_threads(x.device(), [&](int most) {
    // A strip must fit the 32 KB that every device has.
    const int threads =
        std::min(threads_for(x.size(0) + 2 * height, most), 4096 / size_of(x.type()));
    if (is_complex(x.type()) || std::max(height, width) > most_unrolled_taps ||
        2 * height > threads || is_traced(x, down, across) || is_batched(x, down, across))
      return convolve(convolve(x, taps[0], 2, false), taps[1], 2, false);
    Array result = allocate(x.device(), x.type(), x.shape());
    const Index strips = ceil_div(x.size(1), strip_width) * (x.elements() / x.size(0) / x.size(1));
    launch<write_separable>("convolve_separably", x.device(),
                            {ceil_div(x.size(0), threads - height + 1) * strips, threads}, x,
                            taps[0], taps[1], Out{result}, x.size(0), x.size(1), Fixed{height},
                            Fixed{width});
    return result;
  });
}

Array gradient(const Array& x, int axis) {
  const Array at = coordinate(x.device(), index_type(x.size(axis)), x.shape(), axis);
  const Array is_edge = logical_or(is_zero(at), equal(at, integer_like(at, x.size(axis) - 1)));
  const Array difference =
      neighbours(x, axis, 1, Border::clamp) - neighbours(x, axis, -1, Border::clamp);
  return select(is_edge, difference, difference * scalar_like(x, 0.5));
}

std::array<Value, 2> sobel_at(const Pixel& pixel, const Elements& in, DType type) {
  const auto around = [](Value at, Value extent) {
    const Value last = extent - 1;
    return std::array{select(at > 0, at - 1, min(last, 1)), at,
                      select(at < last, at + 1, max(last - 1, 0))};
  };
  const auto rows = around(pixel.row, pixel.planes.rows);
  const auto columns = around(pixel.column, pixel.planes.columns);
  const auto at = [&](int i, int j) {
    return cast(in.load(pixel.place_of(rows[i], columns[j])).real, type);
  };
  return {at(2, 0) - at(0, 0) + 2 * (at(2, 1) - at(0, 1)) + (at(2, 2) - at(0, 2)),
          at(0, 2) - at(0, 0) + 2 * (at(1, 2) - at(1, 0)) + (at(2, 2) - at(2, 0))};
}

std::array<Array, 2> sobel(const Array& x, DType type) {
  std::array slopes = {allocate(x.device(), type, x.shape()),
                       allocate(x.device(), type, x.shape())};
  launch_pixels<write_sobel>("sobel", x.device(), x.shape(), x, Out{slopes[0]}, Out{slopes[1]});
  return slopes;
}

}  // namespace kiln::ops
