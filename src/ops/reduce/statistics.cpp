#include "ops/reduce/statistics.h"

#include <bit>
#include <cmath>

#include "ops/data/arrange.h"
#include "ops/gradient/derivation.h"
#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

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
  Array of(const Array& x, int correction = 0) const {
    const Array plain = of_small(x, correction);
    const Array scale = scalar_like(x, std::ldexp(0.5, -std::bit_width<uint64_t>(count_)));
    const Array scaled = sum(weighted(x * scale), axes_) / (less(correction) * scale);
    return with_gradient_of(plain,
                            select(logical_or(is_infinite(plain), is_nan(plain)), scaled, plain));
  }

  // What turns a share without the correction into one with it.
  Array factor(int correction) const { return whole_ / less(correction); }

 private:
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

Array distances(const Array& x, AxisSet axes, const Weights& weights = {}) {
  const Array values = as_offsets(x, axes);
  return values - mean(values, axes, weights);
}

// The mean is rounded, so the distances from it have a small mean of their own.
Array centred_again(const Array& x, AxisSet axes) {
  const Array rough = distances(x, axes);
  return rough - Share(x, axes, {}).of_small(rough);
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
  const Array distance = distances(x, axes, weights);
  const Array error = share.of_small(distance);
  const Array squares = share.of(distance * distance);
  Array spread = select(is_infinite(squares), squares, squares - error * error);
  if (!is_complex(x.type()) && !weights) spread = with_gradient_of(spread, magnitude(spread));
  return correction == 0 ? spread : spread * share.factor(correction);
}

Array covariance(const Array& x, const Array& y, AxisSet axes, int correction) {
  return Share(x, axes, {}).of(centred_again(x, axes) * centred_again(y, axes), correction);
}

Array correlation(const Array& x, const Array& y) {
  const Share share(x, every_axis, {});
  const Array a = distances(x, every_axis);
  const Array b = distances(y, every_axis);
  const Array a_error = share.of_small(a);
  const Array b_error = share.of_small(b);
  const auto root = [](const Array& square) { return apply(ir::Op::sqrt, square); };
  return (share.of(a * b) - a_error * b_error) / root(share.of(a * a) - a_error * a_error) /
         root(share.of(b * b) - b_error * b_error);
}

}  // namespace kiln::ops
