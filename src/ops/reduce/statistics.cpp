#include "ops/reduce/statistics.h"

#include <bit>
#include <cmath>

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/derivation.h"
#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"
#include "ops/maths/variants.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/squares.h"

namespace kiln::ops {
namespace {

// The total of some numbers, less a correction, that other totals are divided by.
class Share {
 public:
  Share(const Array& model, AxisSet axes, const Weights& weights)
      : axes_(axes),
        count_(element_count(collapsed(model.shape(), ~axes))),
        type_(moment_type(model.type())),
        whole_(constant(model.device(), Scalar::of(static_cast<double>(count_), type_), {})) {
    if (!weights) return;
    weights_ = cast(*weights, type_);
    whole_ = sum(broadcast(*weights_, model.shape()), axes);
  }

  // Of numbers whose total cannot overflow.
  Array of_small(const Array& x, int correction = 0) const {
    return sum(weighted(x), axes_) / less(correction);
  }

  // The same pass also adds up scaled copies, which serve where the plain total overflows. Those
  // alone would lose the digits of tiny numbers.
  Array of(const Array& x) const {
    const Array scale = safe_scale();
    return either(x, x * scale, scale, 0);
  }

  // A product may overflow too, so it is a factor that is scaled.
  Array of_products(const Array& a, const Array& b, int correction = 0) const {
    const Array scale = safe_scale();
    return either(a * b, a * scale * b, scale, correction);
  }

  // What turns a share without the correction into one with it.
  Array factor(int correction) const { return whole_ / less(correction); }

 private:
  Array safe_scale() const {
    return scalar_like(whole_, std::ldexp(0.5, -std::bit_width<uint64_t>(count_)));
  }

  Array either(const Array& terms, const Array& scaled_terms, const Array& scale,
               int correction) const {
    const Array total = sum(weighted(terms), axes_);
    const Array scaled_total = sum(weighted(scaled_terms), axes_);
    const Array divisor = less(correction);
    const auto formula = [](Number plain, Number scaled, Number whole, Number factor) {
      const Number share = plain / whole;
      return choose(is_nonzero(share - share), scaled / (whole * factor), share);
    };
    const Array value = elementwise("share", type_, formula, stop_gradient(total),
                                    stop_gradient(scaled_total), stop_gradient(divisor), scale);
    return is_traced(total, divisor) ? with_gradient_of(total / divisor, value) : value;
  }

  Array weighted(const Array& x) const { return weights_ ? x * *weights_ : x; }
  Array less(int correction) const {
    return correction == 0 ? whole_ : whole_ - scalar_like(whole_, correction);
  }

  AxisSet axes_;
  Index count_;
  DType type_;
  Weights weights_;
  Array whole_;
};

// Large integers lose digits as floats, so they are first measured from one of their own.
Array as_offsets(const Array& x, AxisSet axes) {
  const DType type = moment_type(x.type());
  if (is_floating(x.type()) || size_of(x.type()) < 4 || x.is_empty()) return cast(x, type);
  Array origin = x;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (contains(axes, axis)) origin = slice(origin, axis, {0, 1});
  }
  const auto formula = [](Number a, Number b) -> Number {
    const bool is_long = size_of(a.real.type()) == 8;
    const ir::Value gap =
        cast(max(a.real, b.real) - min(a.real, b.real), is_long ? DType::u64 : DType::u32);
    const ir::Value size = cast(gap, is_long ? DType::f64 : DType::f32);
    return select(a.real < b.real, -size, size);
  };
  return elementwise("offset", type, formula, x, origin);
}

// From the mean, times `scale`. That is a power of two, and 1 unless the mean is so large that a
// distance, or the square of its rounding, could overflow.
struct Distances {
  Array scaled;
  Array scale;
};

Distances distances(const Array& x, AxisSet axes, const Weights& weights = {}) {
  const Array values = as_offsets(x, axes);
  const Array centre = mean(values, axes, weights);
  if (!is_real_floating(x.type())) return {values - centre, scalar_like(values, 1)};
  const auto formula = [](Number middle) {
    const bool is_long = middle.real.type() == DType::f64;
    return select(apply(ir::Op::fabs, middle.real) > (is_long ? 0x1p500 : 0x1p60),
                  like(middle.real, is_long ? 0x1p-480 : 0x1p-48), 1);
  };
  const Array scale = elementwise("scale", centre.type(), formula, stop_gradient(centre));
  return {values * scale - centre * scale, scale};
}

// The mean is rounded, so the distances from it have a small mean of their own.
Distances centred_again(const Array& x, AxisSet axes) {
  const auto [rough, scale] = distances(x, axes);
  return {rough - mean(rough, axes), scale};
}

// A complex number with an infinite part would not survive a division by 1.
Array unscaled(const Array& x, const Array& scale) { return is_complex(x.type()) ? x : x / scale; }

// The power of two at or below the greatest magnitude. Dividing by it rounds nothing that matters.
Array unit_of(const Array& x, AxisSet axes) {
  const auto formula = [](Number size) {
    const DType type = size.real.type();
    const bool is_long = type == DType::f64;
    const ir::Value bits = bit_cast(size.real, is_long ? DType::u64 : DType::u32);
    const int digits = is_long ? 52 : 23;
    return bit_cast(max(bits >> digits, 1) << digits, type);
  };
  const Array sizes = magnitude(stop_gradient(x));
  return cast(elementwise("unit", sizes.type(), formula, extreme(Extreme::greatest, sizes, axes)),
              x.type());
}

struct Coefficient {
  Array value;
  Array is_safe;  // No square that matters has left the range.
};

Coefficient correlation_of(const Array& x, const Array& y) {
  const Share share(x, every_axis, {});
  const Array a = distances(x, every_axis).scaled;
  const Array b = distances(y, every_axis).scaled;
  const Array a_error = share.of_small(a);
  const Array b_error = share.of_small(b);
  const Array of_a = share.of_small(a * a) - a_error * a_error;
  const Array of_b = share.of_small(b * b) - b_error * b_error;
  const Array floor = scalar_like(a, is_double(a.type()) ? 0x1p-900 : 0x1p-80);
  const auto root = [](const Array& square) { return apply(ir::Op::sqrt, square); };
  return {(share.of_small(a * b) - a_error * b_error) / root(of_a) / root(of_b),
          logical_and(less(floor, minimum(of_a, of_b)), is_finite(of_a + of_b))};
}

}  // namespace

DType moment_type(DType type) {
  if (is_floating(type)) return widened(type);
  return size_of(type) == 8 ? DType::f64 : DType::f32;
}

Array mean(const Array& x, AxisSet axes, const Weights& weights) {
  const Share share(x, axes, weights);
  const Array values = cast(x, moment_type(x.type()));
  return values.type() == x.type() || weights ? share.of(values) : share.of_small(values);
}

// Two passes, because the mean of the squares less the squared mean cancels when the mean is large.
// The second also finds how far the rounded mean is off.
Array variance(const Array& x, AxisSet axes, int correction, const Weights& weights) {
  const Share share(x, axes, weights);
  const auto [distance, scale] = distances(x, axes, weights);
  const Array error = share.of_small(distance);
  const Array squares = share.of_products(distance, distance);
  const Array corrected = squares - error * error;
  Array spread = select(is_infinite(squares), squares, corrected);
  if (!is_complex(x.type()) && !weights) spread = magnitude(spread);
  spread = unscaled(unscaled(with_gradient_of(corrected, spread), scale), scale);
  return correction == 0 ? spread : spread * share.factor(correction);
}

Array deviation(const Array& x, AxisSet axes, double correction) {
  if (is_complex(x.type()) && !x.is_empty()) {
    const Array unit = unit_of(x, axes);
    return apply(ir::Op::sqrt, variance(x / unit, axes, static_cast<int>(correction))) * unit;
  }
  const auto count = static_cast<double>(element_count(collapsed(x.shape(), ~axes)));
  const double freedom = std::max(count - correction, 0.0);
  if (is_traced(x)) {
    const auto [centred, scale] = centred_again(x, axes);
    const Array smooth = root_of_squares(centred, axes) / scalar_like(scale, std::sqrt(freedom));
    return with_gradient_of(smooth / scale, deviation(stop_gradient(x), axes, correction));
  }
  const auto [distance, scale] = distances(x, axes);
  const Squares squares = sum_of_squares(distance, axes);
  const Array error = Share(x, axes, {}).of_small(distance) * squares.scale;
  // Distances whose total overflows are far larger than the rounding of their mean.
  const Array bias = select(is_finite(error), error * error, scalar_like(error, 0));
  const Array spread = magnitude(squares.total / scalar_like(bias, count) - bias);
  return apply(ir::Op::sqrt, spread * scalar_like(spread, count / freedom)) / squares.scale / scale;
}

Array covariance(const Array& x, const Array& y, AxisSet axes, int correction) {
  const Distances a = centred_again(x, axes);
  const Distances b = centred_again(y, axes);
  return Share(x, axes, {}).of_products(a.scaled, b.scaled, correction) / a.scale / b.scale;
}

// It does not depend on the units, so data whose squares leave the range is measured in others.
Array correlation(const Array& x, const Array& y) {
  const auto [value, is_safe] = correlation_of(x, y);
  if (!is_floating(x.type()) || is_narrow_float(x.type()) || x.is_empty()) return value;
  evaluate(std::array{value, is_safe});
  if (first_element(all(all_examples(is_safe), every_axis)).real != 0) return value;
  return correlation_of(x / unit_of(x, every_axis), y / unit_of(y, every_axis)).value;
}

}  // namespace kiln::ops
