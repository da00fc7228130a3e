// Resampling images.
#include "ops/image/geometry.h"

#include <cmath>

#include "af/image.h"
#include "api/c/entry.h"
#include "api/c/images.h"
#include "api/c/interpolation.h"
#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::api {
namespace {

using ops::Extents;

void require_finite(float value, const char* name) {
  require(std::isfinite(value), name, value, "finite");
}

// If either is 0, both are the image's.
Extents extents_or_own(const Array& image, dim_t odim0, dim_t odim1) {
  if (odim0 < 0 || odim1 < 0)
    fail(Error::size, "odim0 is {} and odim1 is {}, but neither may be negative", odim0, odim1);
  if (odim0 == 0 || odim1 == 0) return {image.size(0), image.size(1)};
  return {odim0, odim1};
}

Array transformed(af_array in, af_array transform, dim_t odim0, dim_t odim1, af_interp_type method,
                  bool is_inverse) {
  const Array image = source_image(in);
  const Array matrix = unwrap(transform, "transform");
  if (matrix.type() != DType::f32 && matrix.type() != DType::f64)
    fail(Error::argument, "transform is {}, but must be f32 or f64", matrix);
  if (matrix.size(0) != 3 || matrix.size(1) < 2 || matrix.size(1) > 3 || matrix.is_empty())
    fail(Error::size, "transform is {}, but must be 3 by 2 or 3 by 3", matrix);
  const AxisSet plane = axis_bit(0) | axis_bit(1);
  if (!broadcast_shape(collapsed(image.shape(), plane), collapsed(matrix.shape(), plane))) {
    fail(Error::size, "in {} and transform {} must agree in dims 2 and 3, or one must have 1 there",
         image, matrix);
  }
  const Extents extents = extents_or_own(image, odim0, odim1);
  ops::Coefficients coefficients;
  for (Index at = 0; at < 3 * matrix.size(1); ++at)
    coefficients.push_back(ops::slice(ops::slice(matrix, 0, {at % 3, 1}), 1, {at / 3, 1}));
  return ops::transform(image, is_inverse ? coefficients : ops::inverted(coefficients), extents[0],
                        extents[1], to_interpolation(method));
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_resize(af_array* out, af_array in, dim_t odim0, dim_t odim1, af_interp_type method) {
  return entry(out, [&] {
    const Array image = source_image(in);
    if (odim0 < 1 || odim1 < 1)
      fail(Error::size, "odim0 is {} and odim1 is {}, but each must be at least 1", odim0, odim1);
    return ops::resize(image, odim0, odim1, to_interpolation(method));
  });
}

af_err af_transform(af_array* out, af_array in, af_array transform, dim_t odim0, dim_t odim1,
                    af_interp_type method, bool inverse) {
  return entry(out, [&] { return transformed(in, transform, odim0, odim1, method, inverse); });
}

af_err af_transform_v2(af_array* out, af_array in, af_array transform, dim_t odim0, dim_t odim1,
                       af_interp_type method, bool inverse) {
  return entry([&] { deliver(out, transformed(in, transform, odim0, odim1, method, inverse)); });
}

af_err af_transform_coordinates(af_array* out, af_array tf, float d0, float d1) {
  return entry(out, [&] {
    const Array matrix = unwrap(tf, "tf");
    if (matrix.shape() != Shape{3, 3, 1, 1})
      fail(Error::argument, "tf is {}, but must be 3 by 3", matrix);
    if (!is_real_floating(matrix.type()))
      fail(Error::type, "tf is {}, but must be floating", matrix);
    const std::array<float, 12> corners = {0, 0, d1, d1, 0, d0, d0, 0, 1, 1, 1, 1};
    const Array points =
        ops::cast(upload(matrix.device(), DType::f32, {4, 1, 3, 1}, corners.data()), matrix.type());
    const Array moved = ops::sum(ops::operator*(points, ops::swap_axes(matrix, 0, 2)), axis_bit(2));
    return ops::cast(ops::operator/(ops::slice(moved, 1, {0, 2}), ops::slice(moved, 1, {2, 1})),
                     matrix.type());
  });
}

af_err af_rotate(af_array* out, af_array in, float theta, bool crop, af_interp_type method) {
  return entry(out, [&] {
    const Array image = unwrap(in);
    if (image.is_empty()) return image;
    require_finite(theta, "theta");
    return ops::rotate(image, theta, crop, to_interpolation(method));
  });
}

af_err af_translate(af_array* out, af_array in, float trans0, float trans1, dim_t odim0,
                    dim_t odim1, af_interp_type method) {
  return entry(out, [&] {
    const Array image = source_image(in);
    return ops::affine(image, {1, 0, trans0, 0, 1, trans1}, extents_or_own(image, odim0, odim1),
                       to_interpolation(method));
  });
}

af_err af_scale(af_array* out, af_array in, float scale0, float scale1, dim_t odim0, dim_t odim1,
                af_interp_type method) {
  return entry(out, [&] {
    const Array image = source_image(in);
    Extents extents = extents_or_own(image, odim0, odim1);
    std::array<float, 2> steps{};
    for (const int axis : {0, 1}) {
      const float scale = axis == 0 ? scale0 : scale1;
      const auto own = static_cast<float>(image.size(axis));
      if (odim0 == 0 || odim1 == 0) {
        if (!(own * scale >= 1 && own * scale < 1e18F)) {
          fail(Error::size, "scale{} is {}, which makes {} pixels of the {} in dim {}", axis, scale,
               own * scale, own, axis);
        }
        extents[axis] = static_cast<Index>(own * scale);
      }
      steps[axis] = scale == 0 ? own / static_cast<float>(extents[axis]) : 1 / scale;
    }
    return ops::affine(image, {steps[0], 0, 0, 0, steps[1], 0}, extents, to_interpolation(method));
  });
}

af_err af_skew(af_array* out, af_array in, float skew0, float skew1, dim_t odim0, dim_t odim1,
               af_interp_type method, bool inverse) {
  return entry(out, [&] {
    const Array image = source_image(in);
    require_finite(skew0, "skew0");
    require_finite(skew1, "skew1");
    return ops::skew(image, skew0, skew1, inverse, extents_or_own(image, odim0, odim1),
                     to_interpolation(method));
  });
}
