// One total for each run of equal keys.
#include "af/algorithm.h"
#include "api/c/entry.h"
#include "ops/maths/maths.h"
#include "ops/reduce/scan.h"

namespace kiln::api {
namespace {

// Unless a type is given, the totals keep the one in which they were worked out.
void reduce_by_key(af_array* keys_out, af_array* vals_out, af_array keys, const Array& x, int dim,
                   Combine combine, std::optional<DType> type = {}) {
  const int axis = to_axis(dim);
  const Array labels = unwrap(keys, "keys");
  if (!labels.is_empty() && (!is_integer(labels.type()) || size_of(labels.type()) < 4))
    fail(Error::type, "keys is {}, but must be 32-bit or 64-bit integers", labels);
  if (labels.elements() != x.size(axis) || (labels.elements() > 1 && !is_vector(labels.shape()))) {
    fail(Error::argument, "keys is {}, but must be a vector as long as dim {} of vals {}", labels,
         dim, x.shape());
  }
  const auto [run_keys, totals] = ops::reduce_runs(combine, labels, x, axis);
  wrap_all({{keys_out, run_keys}, {vals_out, ops::narrowed(totals, type.value_or(totals.type()))}});
}

void multiply_by_key(af_array* keys_out, af_array* vals_out, af_array keys, const Array& x,
                     int dim) {
  reduce_by_key(keys_out, vals_out, keys, x, dim, Combine::product,
                x.type() == DType::b8 ? DType::b8 : widened(x.type()));
}

Array truths(af_array vals) { return ops::nonzero(unwrap(vals, "vals")); }

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_sum_by_key(af_array* keys_out, af_array* vals_out, af_array keys, af_array vals,
                     int dim) {
  return entry(
      [&] { reduce_by_key(keys_out, vals_out, keys, unwrap(vals, "vals"), dim, Combine::sum); });
}

af_err af_sum_by_key_nan(af_array* keys_out, af_array* vals_out, af_array keys, af_array vals,
                         int dim, double nanval) {
  return entry([&] {
    reduce_by_key(keys_out, vals_out, keys, ops::replace_nan(unwrap(vals, "vals"), nanval), dim,
                  Combine::sum);
  });
}

af_err af_product_by_key(af_array* keys_out, af_array* vals_out, af_array keys, af_array vals,
                         int dim) {
  return entry([&] { multiply_by_key(keys_out, vals_out, keys, unwrap(vals, "vals"), dim); });
}

af_err af_product_by_key_nan(af_array* keys_out, af_array* vals_out, af_array keys, af_array vals,
                             int dim, double nanval) {
  return entry([&] {
    multiply_by_key(keys_out, vals_out, keys, ops::replace_nan(unwrap(vals, "vals"), nanval), dim);
  });
}

af_err af_min_by_key(af_array* keys_out, af_array* vals_out, af_array keys, af_array vals,
                     int dim) {
  return entry([&] {
    const Array x = unwrap(vals, "vals");
    reduce_by_key(keys_out, vals_out, keys, x, dim, Combine::min, x.type());
  });
}

af_err af_max_by_key(af_array* keys_out, af_array* vals_out, af_array keys, af_array vals,
                     int dim) {
  return entry([&] {
    const Array x = unwrap(vals, "vals");
    reduce_by_key(keys_out, vals_out, keys, x, dim, Combine::max, x.type());
  });
}

af_err af_all_true_by_key(af_array* keys_out, af_array* vals_out, af_array keys, af_array vals,
                          int dim) {
  return entry(
      [&] { reduce_by_key(keys_out, vals_out, keys, truths(vals), dim, Combine::min, DType::b8); });
}

af_err af_any_true_by_key(af_array* keys_out, af_array* vals_out, af_array keys, af_array vals,
                          int dim) {
  return entry(
      [&] { reduce_by_key(keys_out, vals_out, keys, truths(vals), dim, Combine::max, DType::b8); });
}

af_err af_count_by_key(af_array* keys_out, af_array* vals_out, af_array keys, af_array vals,
                       int dim) {
  return entry([&] {
    const Array x = truths(vals);
    require_countable(x, x.size(to_axis(dim)));
    reduce_by_key(keys_out, vals_out, keys, x, dim, Combine::sum);
  });
}
