#include "ops/image/geometry.h"

#include "graph/evaluate.h"
#include "ops/data/create.h"
#include "ops/maths/maths.h"

namespace kiln::ops {
namespace {

// f32 cannot tell the pixels of a longer side apart.
DType position_type(const Array& x, Index rows, Index columns) {
  const Index longest = std::max({x.size(0), x.size(1), rows, columns});
  return longest > (1 << 24) && x.device().info().has_doubles ? DType::f64 : DType::f32;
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

}  // namespace kiln::ops
