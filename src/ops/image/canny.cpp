#include "ops/image/canny.h"

#include <cmath>

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/image/filters.h"
#include "ops/image/histogram.h"
#include "ops/image/regions.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/scan.h"

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Value;

// The slopes at a pixel, and the length of their vector.
struct Slope {
  Value down, across, steepness;
};

// A neighbour along the slope lies between a straight neighbour and a diagonal one. `at` gives the
// steepness so far down and across.
Value ridge_height(const Slope& slope, const std::function<Value(int, int)>& at) {
  const Value height = apply(Op::fabs, slope.down);
  const Value width = apply(Op::fabs, slope.across);
  const Value share = min(height, width) / max(height, width);
  const Value is_rising = (slope.down < 0) ^ (slope.across < 0);
  const auto neighbour = [&](int side) {
    const Value is_steep = height > width;
    const Value straight = select(is_steep, at(side, 0), at(0, side));
    const Value diagonal =
        select(is_rising, select(is_steep, at(side, -side), at(-side, side)), at(side, side));
    return (1 - share) * straight + share * diagonal;
  };
  const Value own = slope.steepness;
  return select((own > neighbour(1)) & (own > neighbour(-1)), own, 0);
}

// A group walks across a strip of columns, with a margin of one pixel, and keeps the slopes of the
// last three.
void write_ridges(ir::Builder& builder, Value rows, Value columns, Elements in, Elements out,
                  Value made, Value width, Index is_fast, Index length) {
  const DType type = rows.type();
  const Value pieces = (rows + made - 1) / made;
  const Value strips = (columns + width - 1) / width;
  const Value group = cast(builder.group(), type);
  const Value first_row = group % pieces * made;
  const Value first_column = group / pieces % strips * width;
  const Value image = group / pieces / strips * columns;
  const Value results = min(made, rows - first_row);
  std::array<ir::MemoryId, 3> kept{};
  for (ir::MemoryId& memory : kept)
    memory = builder.shared(in.type(), static_cast<int>(3 * length));
  const auto for_each_place = [&](Value end, const std::function<void(Value)>& visit) {
    for (Index first = 0; first < length; first += builder.threads()) {
      const Value at = cast(builder.thread(), type) + first;
      builder.when(at < end, [&] { visit(at); });
    }
  };
  builder.repeat(min(columns - first_column, width) + 2, [&](Value step) {
    const Value newest = min(max(first_column + step - 1, 0), columns - 1);
    for_each_place(results + 2, [&](Value at) {
      const Pixel pixel({rows, columns}, min(max(first_row - 1 + at, 0), rows - 1), image + newest);
      const auto [down, across] = sobel_at(pixel, in, in.type());
      const std::array parts = {down, across,
                                is_fast != 0 ? apply(Op::fabs, down) + apply(Op::fabs, across)
                                             : apply(Op::sqrt, down * down + across * across)};
      for (size_t part = 0; part < parts.size(); ++part)
        builder.store(kept[part], step % 3 * length + at, parts[part]);
    });
    builder.barrier();
    for_each_place(select(step < 2, 0, results), [&](Value at) {
      const auto read = [&](int part, int down, int across) {
        return builder.load(kept[part], (step + (across + 2)) % 3 * length + at + (down + 1));
      };
      const Value row = first_row + at;
      const Value column = first_column + step - 2;
      const Value height =
          ridge_height({read(0, 0, 0), read(1, 0, 0), read(2, 0, 0)},
                       [&](int down, int across) { return read(2, down, across); });
      const Value is_inner = is_within(row - 1, rows - 2) & is_within(column - 1, columns - 2);
      out.store((image + column) * rows + row, select(is_inner, height, 0));
    });
    builder.barrier();
  });
}

Array otsu_threshold_of_one(const Array& image) {
  constexpr double most_bins = 1 << 20;
  const double steepest =
      first_element(extreme(Extreme::greatest, image, every_axis)).value().real();
  if (!(steepest > 0) || std::isinf(steepest)) return scalar_like(image, INFINITY);
  // Bins are about 1 wide, unless that gives too few or too many of them.
  const bool has_unit_bins = steepest >= 3 && steepest <= most_bins;
  const auto bins = static_cast<Index>(has_unit_bins ? steepest : steepest < 3 ? 256 : most_bins);
  const Array counts = cast(laid_along(histogram(image, bins, 0, steepest), 0, 1), DType::f32);
  const Array moments = counts * iota(image.device(), DType::f32, {bins});
  const auto above = [](const Array& x) {
    return flip(cumulative_before(Combine::sum, flip(x, 0), 0), 0);
  };
  const Array lower = cumulative(Combine::sum, counts, 0);
  const Array upper = above(counts);
  const Array gap = cumulative(Combine::sum, moments, 0) / lower - above(moments) / upper;
  const Array best =
      locate(Extreme::greatest, replace_nan(lower * upper * gap * gap, 0), 0, DType::u32).position;
  return cast(best, image.type()) *
         scalar_like(image, has_unit_bins ? 1 : steepest / static_cast<double>(bins));
}

}  // namespace

Array ridges(const Array& images, bool is_fast) {
  Device& device = images.device();
  constexpr std::array taps = {0.11021F, 0.23691F, 0.30576F, 0.23691F, 0.11021F};
  const Array smooth =
      convolve_separably(cast(images, DType::f32), upload(device, DType::f32, {5}, taps.data()));
  Array result = allocate(device, DType::f32, images.shape());
  // A GPU needs many groups more than it needs wide strips.
  const Index width = device.target().kind == TargetKind::gpu ? 8 : 64;
  const Index strips =
      ceil_div(images.size(1), width) * (images.elements() / images.size(0) / images.size(1));
  with_threads(device, [&](int most) {
    const int threads = threads_for(images.size(0) + 2, most);
    const Index length = std::max(threads, 4);
    const Index made = ceil_div(images.size(0), ceil_div(images.size(0), length - 2));
    launch<write_ridges>("ridges", device, {ceil_div(images.size(0), made) * strips, threads},
                         images.size(0), images.size(1), smooth, Out{result}, made, width,
                         Fixed{is_fast ? 1 : 0}, Fixed{length});
  });
  return result;
}

Array otsu_threshold(const Array& ridges) {
  const Shape shape = collapsed(ridges.shape(), axis_bit(0) | axis_bit(1));
  const Array stack = reshape(ridges, {ridges.size(0), ridges.size(1), element_count(shape)});
  std::vector<Array> thresholds;
  for (Index image = 0; image < stack.size(2); ++image) {
    thresholds.push_back(laid_along(otsu_threshold_of_one(slice(stack, 2, {image, 1})), 0, 1));
    evaluate(thresholds.back(), "it keeps larger arrays alive");
  }
  return reshape(join(thresholds, 0), shape);
}

// Strong pixels are edges in any case, so only the weak ones need be connected.
Array trace_edges(const Array& ridges, const Array& low, const Array& high) {
  const Array is_ridge = less(scalar_like(ridges, 0), ridges);
  const Array is_strong = logical_and(is_ridge, less_equal(high, ridges));
  const Array is_weak =
      logical_and(logical_and(is_ridge, less_equal(low, ridges)), is_zero(is_strong));
  evaluate(std::array{is_strong, is_weak}, "its neighbours read it");
  Array is_near_strong = is_strong;
  for (const int axis : {0, 1}) {
    const Array middle = is_near_strong;
    for (const Index offset : {-1, 1})
      is_near_strong = logical_or(is_near_strong, neighbours(middle, axis, offset, Border::zero));
  }
  return logical_or(is_strong, connected_to(is_near_strong, is_weak, Neighbours::eight));
}

}  // namespace kiln::ops
