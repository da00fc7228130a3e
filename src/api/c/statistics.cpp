#include "af/statistics.h"

#include "api/c/entry.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/statistics.h"

namespace kiln::api {
namespace {

Array samples_of(af_array in) {
  const Array x = unwrap(in);
  return is_floating(x.type()) ? x : ops::cast(x, size_of(x.type()) == 8 ? DType::f64 : DType::f32);
}

Array deviation(const Array& x, AxisSet axes, af_var_bias bias) {
  if (bias != AF_VARIANCE_DEFAULT && bias != AF_VARIANCE_SAMPLE && bias != AF_VARIANCE_POPULATION) {
    fail(Error::argument, "bias is {}, which is not an af_var_bias", static_cast<int>(bias));
  }
  return ops::apply(ir::Op::sqrt, ops::variance(x, axes, bias == AF_VARIANCE_SAMPLE ? 1 : 0));
}

Array deviation_along(af_array in, af_var_bias bias, dim_t dim) {
  const Array x = samples_of(in);
  const AxisSet axes = axis_bit(to_axis(dim));
  return x.is_empty() ? x : ops::cast(deviation(x, axes, bias), x.type());
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_mean(af_array* out, af_array in, dim_t dim) {
  return entry(out, [&] {
    const Array x = samples_of(in);
    const AxisSet axes = axis_bit(to_axis(dim));
    return x.is_empty() ? x : ops::cast(ops::mean(x, axes), x.type());
  });
}

af_err af_mean_all(double* real, double* imag, af_array in) {
  return entry(real, imag, [&] { return ops::mean(samples_of(in), ops::every_axis); });
}

af_err af_stdev(af_array* out, af_array in, dim_t dim) {
  return entry(out, [&] { return deviation_along(in, AF_VARIANCE_POPULATION, dim); });
}

af_err af_stdev_v2(af_array* out, af_array in, af_var_bias bias, dim_t dim) {
  return entry(out, [&] { return deviation_along(in, bias, dim); });
}

af_err af_stdev_all(double* real, double* imag, af_array in) {
  return entry(real, imag,
               [&] { return deviation(samples_of(in), ops::every_axis, AF_VARIANCE_POPULATION); });
}

af_err af_stdev_all_v2(double* real, double* imag, af_array in, af_var_bias bias) {
  return entry(real, imag, [&] { return deviation(samples_of(in), ops::every_axis, bias); });
}
