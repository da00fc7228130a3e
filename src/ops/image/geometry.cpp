#include "ops/image/geometry.h"

#include <cmath>

#include "exec/evaluate.h"
#include "ops/data/create.h"
#include "ops/maths/maths.h"

namespace kiln::ops {
namespace {

// f32 cannot tell the pixels of a longer side apart.
DType position_type(const Array& x, Index rows, Index columns) {
  const Index longest = std::max({x.size(0), x.size(1), rows, columns});
  return longest > (1 << 24) && x.device().target().has_doubles ? DType::f64 : DType::f32;
}

Array sampled(const Array& x, const Array& i, const Array& j, Interpolation method) {
  if (method <= Interpolation::lower)
    return interpolate(x, std::array<Positions, 2>{{{0, i}, {1, j}}}, method);
  const bool needs_doubles = size_of(real_type(x.type())) == 8 || i.type() == DType::f64;
  const DType real = needs_doubles ? DType::f64 : DType::f32;
  const std::array<Positions, 2> positions = {{{0, cast(i, real)}, {1, cast(j, real)}}};
  return narrowed(
      interpolate(cast(x, is_complex(x.type()) ? complex_type(real) : real), positions, method),
      x.type());
}

}  // namespace

Array resize(const Array& x, Index rows, Index columns, Interpolation method) {
  const Shape shape = {rows, columns, 1, 1};
  const auto along = [&](int axis) {
    const Array at = coordinate(x.device(), position_type(x, rows, columns), shape, axis);
    // Dividing last keeps a sample that falls on a pixel from landing just short of it.
    return at * scalar_like(at, static_cast<double>(x.size(axis))) /
           scalar_like(at, static_cast<double>(shape[axis]));
  };
  return sampled(x, along(0), along(1), method);
}

Array transform(const Array& x, const Coefficients& t, Index rows, Index columns,
                Interpolation method, Inside inside) {
  const DType type = t.front().type() == DType::f64 ? DType::f64 : position_type(x, rows, columns);
  const Array i = coordinate(x.device(), type, {rows, columns, 1, 1}, 0);
  const Array j = coordinate(x.device(), type, {rows, columns, 1, 1}, 1);
  const auto form = [&](size_t first) {
    return cast(t[first], type) * i + cast(t[first + 1], type) * j + cast(t[first + 2], type);
  };
  std::array at = {form(0), form(3)};
  const bool rounds = method == Interpolation::nearest;
  const bool tests_pixel = inside == Inside::pixel && method <= Interpolation::lower;
  std::optional<Array> is_inside;
  for (const int axis : {0, 1}) {
    if (t.size() == 9) at[axis] = at[axis] / form(6);
    const Array pixel = rounds ? apply(ir::Op::round, at[axis]) : at[axis];
    const Array has_started = tests_pixel ? less_equal(scalar_like(i, 0), pixel)
                                          : less_equal(scalar_like(i, -0.0001), at[axis]);
    const Array fits =
        logical_and(has_started, less(pixel, scalar_like(i, static_cast<double>(x.size(axis)))));
    is_inside = is_inside ? logical_and(*is_inside, fits) : fits;
  }
  return select(*is_inside, sampled(x, at[0], at[1], method), scalar_like(x, 0));
}

Coefficients inverted(const Coefficients& t) {
  Coefficients whole = t;
  if (t.size() == 6)
    whole.insert(whole.end(), {scalar_like(t[0], 0), scalar_like(t[0], 0), scalar_like(t[0], 1)});
  const auto cofactor = [&](size_t row, size_t column) {
    const auto next = [&](size_t down, size_t across) -> const Array& {
      return whole[(row + down) % 3 * 3 + (column + across) % 3];
    };
    return next(1, 1) * next(2, 2) - next(1, 2) * next(2, 1);
  };
  const Array determinant = t[0] * cofactor(0, 0) + t[1] * cofactor(0, 1) + t[2] * cofactor(0, 2);
  Coefficients result;
  for (size_t at = 0; at < t.size(); ++at) result.push_back(cofactor(at % 3, at / 3) / determinant);
  evaluate(result, "every pixel needs it");
  return result;
}

Array affine(const Array& image, const Affine& map, const Extents& extents, Interpolation method,
             Inside inside) {
  Coefficients coefficients;
  for (const float value : map)
    coefficients.push_back(constant(image.device(), Scalar::of(value, DType::f32), {1, 1, 1, 1}));
  return transform(image, coefficients, extents[0], extents[1], method, inside);
}

Array rotate(const Array& image, float theta, bool crop, Interpolation method) {
  const float cosine = std::cos(theta);
  const float sine = std::sin(theta);
  Extents extents = {image.size(0), image.size(1)};
  std::array<float, 2> centre{};
  std::array<float, 2> new_centre{};
  for (const int axis : {0, 1}) {
    const auto own = static_cast<float>(image.size(axis));
    const auto other = static_cast<float>(image.size(1 - axis));
    if (!crop) {
      extents[axis] =
          std::max<Index>(1, static_cast<Index>(own * std::abs(cosine) + other * std::abs(sine)));
    }
    centre[axis] = (own - 1) / 2;
    new_centre[axis] = static_cast<float>(extents[axis] - 1) / 2;
  }
  Affine map = {cosine, sine,   centre[0] - (new_centre[0] * cosine + new_centre[1] * sine),
                -sine,  cosine, centre[1] - (new_centre[1] * cosine - new_centre[0] * sine)};
  // As in ArrayFire. It makes right angles exact.
  for (float& value : map) value = std::round(value * 1000) / 1000;
  return affine(image, map, extents, method, Inside::pixel);
}

Array skew(const Array& image, float skew0, float skew1, bool inverse, const Extents& extents,
           Interpolation method) {
  Affine map = {1, std::tan(skew1), 0, std::tan(skew0), 1, 0};
  if (inverse && (map[1] == 0 || map[3] == 0)) {
    std::swap(map[1], map[3]);
  } else if (inverse) {
    const float factor = 1 / (1 - map[1] * map[3]);
    for (float& value : map) value *= factor;
  }
  return affine(image, map, extents, method);
}

}  // namespace kiln::ops
