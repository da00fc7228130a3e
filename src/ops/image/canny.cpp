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

void write_steepness(ir::Builder& builder, Value rows, Value columns, Elements in, Elements out,
                     Index is_fast) {
  for_each_pixel(builder, {rows, columns}, [&](const Pixel& pixel) {
    const auto [down, across] = sobel_at(pixel, in, in.type());
    out.store(pixel.place(), is_fast != 0 ? apply(Op::fabs, down) + apply(Op::fabs, across)
                                          : apply(Op::sqrt, down * down + across * across));
  });
}

// A neighbour along the slope lies between a straight neighbour and a diagonal one.
void write_ridges(ir::Builder& builder, Value rows, Value columns, Elements in, Elements steepness,
                  Elements out) {
  for_each_pixel(builder, {rows, columns}, [&](const Pixel& pixel) {
    const Value is_inner =
        is_within(pixel.row - 1, rows - 2) & is_within(pixel.column - 1, columns - 2);
    const auto at = [&](int i, int j) {
      return steepness.load(pixel.place() + j * rows + i, is_inner).real;
    };
    const auto [down, across] = sobel_at(pixel, in, in.type());
    const Value height = apply(Op::fabs, down);
    const Value width = apply(Op::fabs, across);
    const Value share = min(height, width) / max(height, width);
    const Value is_rising = (down < 0) ^ (across < 0);
    const auto neighbour = [&](int side) {
      const Value is_steep = height > width;
      const Value straight = select(is_steep, at(side, 0), at(0, side));
      const Value diagonal =
          select(is_rising, select(is_steep, at(side, -side), at(-side, side)), at(side, side));
      return (1 - share) * straight + share * diagonal;
    };
    const Value own = at(0, 0);
    out.store(pixel.place(), select((own > neighbour(1)) & (own > neighbour(-1)), own, 0));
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
  const Array steepness = allocate(device, DType::f32, images.shape());
  launch_pixels<write_steepness>("steepness", device, images.shape(), smooth, Out{steepness},
                                 Fixed{is_fast ? 1 : 0});
  Array result = allocate(device, DType::f32, images.shape());
  launch_pixels<write_ridges>("ridges", device, images.shape(), smooth, steepness, Out{result});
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
