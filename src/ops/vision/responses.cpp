#include "ops/vision/responses.h"

#include <limits>

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/image/filters.h"
#include "ops/maths/maths.h"
#include "ops/vision/marks.h"

namespace kiln::ops {
namespace {

using ir::Value;

// A peak also has a positive response.
Corners peaks_of(const Array& response, Index border, double least) {
  const Spots spots =
      peaks(response, border, std::max<double>(least, std::numeric_limits<float>::min()));
  const DType type = index_type(response.elements());
  const Array columns = cast(spots.columns, type);
  const Array places = columns * integer_like(columns, response.size(0)) + cast(spots.rows, type);
  return {spots, take(reshape(response, {response.elements()}), 0, places)};
}

void write_susan(ir::Builder& builder, Value rows, Value columns, Elements image, Value likeness,
                 Value most_alike, Elements out, Index radius) {
  for_each_pixel(builder, {rows, columns}, [&](const Pixel& pixel) {
    const auto at = [&](Index down, Index across) {
      return cast(image.load(pixel.clamped(down, across)).real, out.type());
    };
    Value alike = like(likeness, 0);
    for (Index across = 1 - radius; across < radius; ++across) {
      for (Index down = 1 - radius; down < radius; ++down) {
        if (down * down + across * across >= radius * radius) continue;
        const Value contrast = (at(down, across) - at(0, 0)) / likeness;
        const Value square = contrast * contrast;
        alike = alike + apply(ir::Op::exp, -(square * square * square));
      }
    }
    const Value response = max(most_alike - alike, 0);
    out.store(pixel.place(), is_floating(image.type()) ? response : apply(ir::Op::floor, response));
  });
}

}  // namespace

Corners harris_corners(const Array& image, const HarrisSettings& settings) {
  Device& device = image.device();
  const Index window = settings.window;
  const Index border = window / 2 + 2;
  const Array x = cast(image, working_type(image.type()));
  if (2 * border >= std::min(x.size(0), x.size(1))) return peaks_of(x, border, 0);
  const Array taps =
      settings.deviation > 0
          ? gaussian_kernel(device, {window, 1}, {settings.deviation, 1})
          : constant(device, Scalar::of(1 / static_cast<double>(window), x.type()), {window});
  const Array down = gradient(x, 0);
  const Array across = gradient(x, 1);
  const std::array products = {down * down, down * across, across * across};
  evaluate(products);
  const auto smoothed = [&](int which) { return convolve_separably(products[which], taps); };
  const Array first = smoothed(0);
  const Array mixed = smoothed(1);
  const Array second = smoothed(2);
  const Array trace = first + second;
  return peaks_of(
      first * second - mixed * mixed - scalar_like(x, settings.trace_weight) * (trace * trace),
      border, settings.least_response);
}

Corners susan_corners(const Array& image, const SusanSettings& settings) {
  const DType type = working_type(image.type());
  const Array response = allocate(image.device(), type, image.shape());
  launch_pixels<write_susan>(
      "susan", image.device(), image.shape(), image, Scalar::of(settings.likeness, type),
      Scalar::of(settings.most_alike, type), Out{response}, Fixed{settings.radius});
  return peaks_of(response, settings.edge + 1, 0);
}

}  // namespace kiln::ops
