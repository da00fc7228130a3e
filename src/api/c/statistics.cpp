#include "af/statistics.h"

#include "api/c/entry.h"
#include "api/c/uncounted.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/statistics.h"
#include "ops/sort/median.h"

namespace kiln::api {
namespace {

using ops::deviation;
using ops::Weights;

int to_correction(af_var_bias bias) {
  if (bias < AF_VARIANCE_DEFAULT || bias > AF_VARIANCE_POPULATION)
    refuse_enum("bias", bias, "af_var_bias");
  return bias == AF_VARIANCE_SAMPLE ? 1 : 0;
}

// Despite its name, the old flag asks for the unbiased estimate.
int to_correction(bool isbiased) { return isbiased ? 1 : 0; }

DType result_type(const Array& x) {
  return is_floating(x.type()) ? x.type() : ops::moment_type(x.type());
}

Weights weights_for(const Array& x, af_array handle) {
  const Array weights = unwrap(handle, "weights");
  if (!weights.is_empty() && !is_real_floating(weights.type()))
    fail(Error::argument, "weights is {}, but must be real floats", weights);
  if (broadcast_shape(x.shape(), weights.shape()) != x.shape())
    fail(Error::argument, "weights {} must have the dims of in {}, or 1 in their place", weights,
         x);
  return weights;
}

// An empty array stays empty.
template <class Statistic>
Array along(const Array& x, dim_t dim, const Statistic& statistic) {
  const AxisSet axes = axis_bit(to_axis(dim));
  return ops::cast(x.is_empty() ? x : statistic(axes), result_type(x));
}

Array mean_along(const Array& x, dim_t dim, const Weights& weights = {}) {
  return along(x, dim, [&](AxisSet axes) { return ops::mean(x, axes, weights); });
}

Array variance_along(const Array& x, dim_t dim, int correction, const Weights& weights = {}) {
  return along(x, dim, [&](AxisSet axes) { return ops::variance(x, axes, correction, weights); });
}

Array deviation_along(const Array& x, dim_t dim, int correction) {
  return along(x, dim, [&](AxisSet axes) { return deviation(x, axes, correction); });
}

std::pair<Array, Array> paired(af_array first, af_array second) {
  const Array x = unwrap(first, "X");
  const Array y = unwrap(second, "Y");
  if (x.shape() != y.shape() || x.type() != y.type())
    fail(Error::argument, "X {} and Y {} must have the same type and dims", x, y);
  return {real_operand(x, "X"), y};
}

Array covariance(af_array first, af_array second, int correction) {
  const auto operands = paired(first, second);
  const Array& x = operands.first;
  if (numdims(x.shape()) > 2) fail(Error::argument, "X is {}, but must have at most 2 dims", x);
  return along(x, 0,
               [&](AxisSet axes) { return ops::covariance(x, operands.second, axes, correction); });
}

Array with_middle(af_array in) {
  const Array x = unwrap(in);
  if (x.is_empty()) fail(Error::argument, "in is {}, which has no median", x);
  return real_operand(x);
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_mean(af_array* out, af_array in, dim_t dim) {
  return entry(out, [&] { return mean_along(unwrap(in), dim); });
}

af_err af_mean_weighted(af_array* out, af_array in, af_array weights, dim_t dim) {
  return entry(out, [&] {
    const Array x = unwrap(in);
    return mean_along(x, dim, weights_for(x, weights));
  });
}

af_err af_mean_all(double* real, double* imag, af_array in) {
  return entry(real, imag, [&] {
    const std::optional<ops::Masked> picked = picked_floats(in);
    return picked ? ops::mean_of(*picked) : ops::mean(unwrap(in), every_axis);
  });
}

af_err af_mean_all_weighted(double* real, double* imag, af_array in, af_array weights) {
  return entry(real, imag, [&] {
    const Array x = unwrap(in);
    return ops::mean(x, every_axis, weights_for(x, weights));
  });
}

af_err af_var(af_array* out, af_array in, bool isbiased, dim_t dim) {
  return entry(out, [&] { return variance_along(unwrap(in), dim, to_correction(isbiased)); });
}

af_err af_var_v2(af_array* out, af_array in, af_var_bias bias, dim_t dim) {
  return entry(out, [&] { return variance_along(unwrap(in), dim, to_correction(bias)); });
}

af_err af_var_weighted(af_array* out, af_array in, af_array weights, dim_t dim) {
  return entry(out, [&] {
    const Array x = unwrap(in);
    return variance_along(x, dim, 0, weights_for(x, weights));
  });
}

af_err af_var_all(double* realVal, double* imagVal, af_array in, bool isbiased) {
  return entry(realVal, imagVal,
               [&] { return ops::variance(unwrap(in), every_axis, to_correction(isbiased)); });
}

af_err af_var_all_v2(double* realVal, double* imagVal, af_array in, af_var_bias bias) {
  return entry(realVal, imagVal,
               [&] { return ops::variance(unwrap(in), every_axis, to_correction(bias)); });
}

af_err af_var_all_weighted(double* realVal, double* imagVal, af_array in, af_array weights) {
  return entry(realVal, imagVal, [&] {
    const Array x = unwrap(in);
    return ops::variance(x, every_axis, 0, weights_for(x, weights));
  });
}

af_err af_meanvar(af_array* mean, af_array* var, af_array in, af_array weights, af_var_bias bias,
                  dim_t dim) {
  return entry([&] {
    const Array x = unwrap(in);
    const bool is_weighted = weights != nullptr && !held(weights, "weights").array().is_empty();
    const Weights factors = is_weighted ? weights_for(x, weights) : std::nullopt;
    // The Python package passes -1 by default, and means what C++ does by it.
    if (dim == -1) dim = first_long_axis(x.shape());
    wrap_all({{mean, mean_along(x, dim, factors)},
              {var, variance_along(x, dim, to_correction(bias), factors)}});
  });
}

af_err af_stdev(af_array* out, af_array in, dim_t dim) {
  return entry(out, [&] { return deviation_along(unwrap(in), dim, 0); });
}

af_err af_stdev_v2(af_array* out, af_array in, af_var_bias bias, dim_t dim) {
  return entry(out, [&] { return deviation_along(unwrap(in), dim, to_correction(bias)); });
}

af_err af_stdev_all(double* real, double* imag, af_array in) {
  return entry(real, imag, [&] { return deviation(unwrap(in), every_axis, 0); });
}

af_err af_stdev_all_v2(double* real, double* imag, af_array in, af_var_bias bias) {
  return entry(real, imag, [&] { return deviation(unwrap(in), every_axis, to_correction(bias)); });
}

af_err af_cov(af_array* out, af_array X, af_array Y, bool isbiased) {
  return entry(out, [&] { return covariance(X, Y, to_correction(isbiased)); });
}

af_err af_cov_v2(af_array* out, af_array X, af_array Y, af_var_bias bias) {
  return entry(out, [&] { return covariance(X, Y, to_correction(bias)); });
}

af_err af_corrcoef(double* realVal, double* imagVal, af_array X, af_array Y) {
  return entry(realVal, imagVal, [&] { return std::apply(ops::correlation, paired(X, Y)); });
}

af_err af_median(af_array* out, af_array in, dim_t dim) {
  return entry(out, [&] {
    const Array x = with_middle(in);
    return ops::median(x, to_axis(dim), result_type(x));
  });
}

af_err af_median_all(double* realVal, double* imagVal, af_array in) {
  return entry(realVal, imagVal, [&] {
    const Array x = flat(with_middle(in));
    // The result is a double, which has room for every digit of a 32-bit integer.
    const bool is_exact = is_integer(x.type()) && x.device().target().has_doubles;
    return ops::median(x, 0, is_exact ? DType::f64 : ops::moment_type(x.type()));
  });
}
