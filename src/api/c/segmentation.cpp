// Functions that divide an image into parts.
#include "af/image.h"
#include "api/c/entry.h"
#include "api/c/images.h"
#include "exec/evaluate.h"
#include "ops/image/canny.h"
#include "ops/image/regions.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::api {
namespace {

// The type holds this and every smaller whole number.
double greatest_label(DType type) {
  if (!is_floating(type)) return Scalar::highest(type).value().real();
  double limit = 1;
  while (limit < 0x1p53 && Scalar::of(limit + 1, type).value() == limit + 1) limit *= 2;
  return limit;
}

double extreme_value(ops::Extreme which, const Array& x) {
  return first_element(ops::extreme(which, x, every_axis)).value().real();
}

Array seed_positions(af_array handle, const char* name, const Array& image, int axis) {
  const Array seeds = unwrap(handle, name);
  if (!is_integer(seeds.type())) fail(Error::type, "{} is {}, but must hold integers", name, seeds);
  if (numdims(seeds.shape()) != 1)
    fail(Error::argument, "{} is {}, but must be a column", name, seeds);
  for (const auto which : {ops::Extreme::least, ops::Extreme::greatest}) {
    const double position = extreme_value(which, seeds);
    if (position < 0 || position >= static_cast<double>(image.size(axis)))
      fail(Error::argument, "{} holds {}, which is outside dim {} of {}", name, position, axis,
           image);
  }
  return reshape(seeds, {seeds.elements()});
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_regions(af_array* out, af_array in, af_connectivity connectivity, af_dtype ty) {
  return entry(out, [&] {
    if (connectivity != AF_CONNECTIVITY_4 && connectivity != AF_CONNECTIVITY_8)
      refuse_enum("connectivity", connectivity, "af_connectivity");
    const Array image = single_image(image_operand(in, "in", 1), Error::size);
    const DType type = to_dtype(ty);
    if (is_complex(type) || type == DType::b8)
      fail(Error::type, "ty is {}, which cannot count", type);
    const Array labels = ops::label_regions(
        ops::cast(image, DType::b8),
        connectivity == AF_CONNECTIVITY_4 ? ops::Neighbours::four : ops::Neighbours::eight);
    // At most every second pixel starts a region, so most calls need not wait for the count.
    if (static_cast<double>(ceil_div(image.elements(), 2)) > greatest_label(type)) {
      const double count = extreme_value(ops::Extreme::greatest, labels);
      if (count > greatest_label(type))
        fail(Error::type, "in has {} regions, more than ty, which is {}, can count", count, type);
    }
    return ops::cast(labels, type);
  });
}

af_err af_canny(af_array* out, af_array in, af_canny_threshold threshold_type,
                float low_threshold_ratio, float high_threshold_ratio, unsigned sobel_window,
                bool is_fast) {
  return entry(out, [&] {
    using namespace ops;
    const Array image = image_operand(in);
    if (image.size(0) < 5 || image.size(1) < 5)
      fail(Error::size, "in is {}, but must be at least 5 by 5", image);
    if (sobel_window != 3) fail(Error::argument, "sobel_window is {}, but must be 3", sobel_window);
    if (threshold_type != AF_CANNY_THRESHOLD_MANUAL &&
        threshold_type != AF_CANNY_THRESHOLD_AUTO_OTSU)
      refuse_enum("threshold_type", threshold_type, "af_canny_threshold");
    const Array steep = ridges(image, is_fast);
    const bool is_manual = threshold_type == AF_CANNY_THRESHOLD_MANUAL;
    const Array unit = is_manual ? extreme(Extreme::greatest, steep, axis_bit(0) | axis_bit(1))
                                 : otsu_threshold(steep);
    return trace_edges(steep, unit * scalar_like(unit, low_threshold_ratio),
                       unit * scalar_like(unit, is_manual ? high_threshold_ratio : 1));
  });
}

af_err af_confidence_cc(af_array* out, af_array in, af_array seedx, af_array seedy, unsigned radius,
                        unsigned multiplier, int iter, double segmented_value) {
  return entry(out, [&] {
    const Array image = single_image(image_operand(in, "in", 1), Error::argument);
    const Array rows = seed_positions(seedx, "seedx", image, 0);
    const Array columns = seed_positions(seedy, "seedy", image, 1);
    if (rows.elements() != columns.elements()) {
      fail(Error::argument, "seedx has {} seeds and seedy has {}, but they must have as many",
           rows.elements(), columns.elements());
    }
    const Array region = ops::grow_region(
        image, rows, columns, {radius, static_cast<double>(multiplier), std::max(iter, 0)});
    return ops::select(region, ops::scalar_like(image, segmented_value),
                       ops::scalar_like(image, 0));
  });
}
