// Measures of whole images.
#include "af/image.h"

#include "api/c/entry.h"
#include "api/c/images.h"
#include "backends/registry.h"
#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/image/filters.h"
#include "ops/image/histogram.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/scan.h"
#include "ops/reduce/statistics.h"

namespace kiln::api {
namespace {

Array moments_of(const Array& image, af_moment_type which) {
  using namespace ops;
  if (which < 1 || which > AF_MOMENT_FIRST_ORDER) refuse_enum("moment", which, "af_moment_type");
  const Array values = cast(image, moment_type(image.type()));
  const Array i = coordinate(image.device(), values.type(), image.shape(), 0);
  const Array j = coordinate(image.device(), values.type(), image.shape(), 1);
  const std::array terms = {values, values * i, values * j, values * i * j};
  std::vector<Array> totals;
  for (size_t bit = 0; bit < terms.size(); ++bit) {
    if ((which >> bit & 1) != 0) totals.push_back(sum(terms[bit], axis_bit(0) | axis_bit(1)));
  }
  evaluate(totals, "one pass gives them all");
  return join(totals, 0);
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_histogram(af_array* out, af_array in, unsigned nbins, double minval, double maxval) {
  return entry(out, [&] {
    const Array x = unwrap(in);
    if (x.is_empty()) return empty_array(DType::u32);
    if (nbins == 0) fail(Error::argument, "nbins is 0, but must be at least 1");
    require_countable(x, x.size(0) * x.size(1));
    return ops::histogram(real_operand(x), nbins, minval, maxval);
  });
}

af_err af_hist_equal(af_array* out, af_array in, af_array hist) {
  return entry(out, [&] {
    const Array image = real_operand(unwrap(in));
    const Array counts = real_operand(unwrap(hist, "hist"), "hist");
    if (numdims(counts.shape()) != 1)
      fail(Error::argument, "hist is {}, but must be a column", counts);
    return image.is_empty() ? image : ops::equalize(image, counts);
  });
}

af_err af_gaussian_kernel(af_array* out, int rows, int cols, double sigma_r, double sigma_c) {
  return entry(out, [&] {
    if (rows < 1 || cols < 1)
      fail(Error::size, "rows is {} and cols is {}, but each must be at least 1", rows, cols);
    return ops::gaussian_kernel(
        active_device(), {rows, cols},
        {sigma_r > 0 ? sigma_r : rows / 4.0, sigma_c > 0 ? sigma_c : cols / 4.0});
  });
}

af_err af_sat(af_array* out, af_array in) {
  return entry(out, [&] {
    const Array image = image_operand(in);
    const Array x = ops::cast(image, image.type() == DType::b8 ? DType::s32 : image.type());
    return ops::cumulative(Combine::sum, ops::cumulative(Combine::sum, x, 0), 1);
  });
}

af_err af_moments(af_array* out, af_array in, af_moment_type moment) {
  return entry(
      out, [&] { return ops::cast(moments_of(image_operand(in, "in", 1), moment), DType::f32); });
}

af_err af_moments_all(double* out, af_array in, af_moment_type moment) {
  return entry([&] {
    require_pointer(out, "out");
    const Array totals = moments_of(single_image(image_operand(in, "in", 1), Error::size), moment);
    for (Index at = 0; at < totals.elements(); ++at)
      out[at] = first_element(ops::slice(totals, 0, {at, 1})).value().real();
  });
}
