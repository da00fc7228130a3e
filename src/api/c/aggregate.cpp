#include "kiln/aggregate.h"

#include "api/c/entry.h"
#include "exec/evaluate.h"
#include "ops/data/repeated_positions.h"
#include "ops/maths/maths.h"
#include "ops/reduce/bincount.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/statistics.h"
#include "ops/sort/median.h"

namespace kiln::api {
namespace {

Array integer_operand(af_array handle, const char* name) {
  Array x = unwrap(handle, name);
  if (!x.is_empty() && !is_integer(x.type()))
    fail(Error::type, "{} is {}, but must be integers", name, x);
  return x;
}

Array scattered(Combine combine, af_array in, af_array positions, af_array values, int dim) {
  const Array target = unwrap(in);
  const Array places = integer_operand(positions, "positions");
  const Array given = unwrap(values, "values");
  const int axis = to_axis(dim);
  if (combine != Combine::sum) real_operand(target);
  if (places.is_empty()) return target;
  if (!is_vector(places.shape()) && places.elements() > 1)
    fail(Error::size, "positions is {}, but must be a vector", places);
  if (given.type() != target.type())
    fail(Error::different_types, "values {} must have the type of in {}", given, target);
  const Shape slices = with_extent(target.shape(), axis, places.elements());
  if (broadcast_shape(slices, given.shape()) != slices) {
    fail(Error::size, "values {} must stretch to {} slices of in {} along dim {}", given,
         places.elements(), target, dim);
  }
  return ops::scatter_combined(combine, target, axis, reshape(places, {places.elements()}), given);
}

Index bins_for(const Array& labels) {
  if (labels.is_empty()) return 0;
  const Array most = ops::extreme(ops::Extreme::greatest, labels, every_axis);
  const Array wide = ops::cast(ops::maximum(most, ops::integer_like(most, 0)), DType::u64);
  const uint64_t greatest = first_element(wide).real;
  if (greatest >= INT64_MAX) fail(Error::size, "labels has {}, which is too many bins", greatest);
  return static_cast<Index>(greatest) + 1;
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err kiln_scatter_add(af_array* out, af_array in, af_array positions, af_array values, int dim) {
  return entry(out, [&] { return scattered(Combine::sum, in, positions, values, dim); });
}

af_err kiln_scatter_min(af_array* out, af_array in, af_array positions, af_array values, int dim) {
  return entry(out, [&] { return scattered(Combine::min, in, positions, values, dim); });
}

af_err kiln_scatter_max(af_array* out, af_array in, af_array positions, af_array values, int dim) {
  return entry(out, [&] { return scattered(Combine::max, in, positions, values, dim); });
}

af_err kiln_bincount(af_array* out, af_array labels, af_array weights, dim_t bins) {
  return entry(out, [&] {
    const Array x = integer_operand(labels, "labels");
    std::optional<Array> terms;
    if (weights != nullptr && terms.emplace(unwrap(weights, "weights")).shape() != x.shape())
      fail(Error::size, "weights {} must have the dims of labels {}", *terms, x);
    if (bins < 0) fail(Error::argument, "bins is {}, but must not be negative", bins);
    if (!terms) require_countable(x, x.elements());
    const Array totals = ops::label_totals(x, bins > 0 ? bins : bins_for(x), terms);
    return reshape(terms ? totals : ops::cast(totals, DType::u32), column(totals.elements()));
  });
}

af_err kiln_quantiles(af_array* out, af_array in, const double* fractions, unsigned count, int dim,
                      kiln_quantile_method method) {
  return entry(out, [&] {
    const Array x = real_operand(unwrap(in));
    if (x.is_empty()) fail(Error::argument, "in is {}, which has no quantiles", x);
    if (count == 0) fail(Error::argument, "count is 0, but there must be a fraction");
    require_pointer(fractions, "fractions");
    for (const double fraction : std::span(fractions, count)) {
      if (!(fraction >= 0 && fraction <= 1))
        fail(Error::argument, "a fraction is {}, but must be from 0 to 1", fraction);
    }
    if (method < KILN_QUANTILE_LINEAR || method > KILN_QUANTILE_MIDPOINT)
      refuse_enum("method", method, "kiln_quantile_method");
    const Array found =
        ops::quantiles(x, to_axis(dim), {fractions, count}, static_cast<ops::Between>(method),
                       ops::moment_type(x.type()));
    return is_floating(x.type()) ? ops::cast(found, x.type()) : found;
  });
}
