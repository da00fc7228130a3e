// Sorts, sets and the best few.
#include "ops/sort/sort.h"

#include "af/algorithm.h"
#include "af/statistics.h"
#include "api/c/entry.h"
#include "ops/sort/sets.h"

namespace kiln::api {
namespace {

using ops::Order;

Order to_order(bool is_ascending) { return is_ascending ? Order::ascending : Order::descending; }

Order to_order(af_topk_function order) {
  const int wanted = order & ~AF_TOPK_STABLE;
  if (wanted < AF_TOPK_DEFAULT || wanted > AF_TOPK_MAX)
    refuse_enum("order", order, "af_topk_function");
  return to_order(wanted == AF_TOPK_MIN);
}

Array sortable(af_array handle, const char* name = "in") {
  const Array x = unwrap(handle, name);
  return x.is_empty() ? x : real_operand(x, name);
}

ops::Sorted sorted_with_origins(const Array& x, int axis, bool is_ascending) {
  require_countable(x, x.size(axis));
  return ops::sort_with_origins(x, axis, to_order(is_ascending));
}

Array set_of(af_array handle, const char* name) {
  Array x = sortable(handle, name);
  if (x.elements() > 1 && !is_vector(x.shape()))
    fail(Error::argument, "{} is {}, but must be a vector", name, x);
  return x;
}

std::pair<Array, Array> sets_of(af_array first, af_array second) {
  const Array a = set_of(first, "first");
  const Array b = set_of(second, "second");
  if (!a.is_empty() && !b.is_empty() && a.type() != b.type())
    fail(Error::argument, "first {} and second {} must have one type", a, b);
  return {a, b};
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_sort(af_array* out, af_array in, unsigned dim, bool isAscending) {
  return entry(out, [&] {
    if (dim >= dim_count) fail(Error::not_supported, "dim is {}, but must be from 0 to 3", dim);
    return ops::sort(sortable(in), to_axis(dim), to_order(isAscending));
  });
}

af_err af_sort_index(af_array* out, af_array* indices, af_array in, unsigned dim,
                     bool isAscending) {
  return entry([&] {
    const auto [values, origins] = sorted_with_origins(sortable(in), to_axis(dim), isAscending);
    wrap_all({{out, values}, {indices, origins}});
  });
}

af_err af_sort_by_key(af_array* out_keys, af_array* out_values, af_array keys, af_array values,
                      unsigned dim, bool isAscending) {
  return entry([&] {
    const int axis = to_axis(dim);
    const Array by = unwrap(keys, "keys");
    if (!by.is_empty() && is_complex(by.type()))
      fail(Error::different_types, "keys is {}, but must be real", by);
    const Array x = unwrap(values, "values");
    if (x.shape() != by.shape())
      fail(Error::size, "values {} must have the dims of keys {}", x, by);
    const auto [sorted, origins] = sorted_with_origins(by, axis, isAscending);
    wrap_all({{out_keys, sorted}, {out_values, x.is_empty() ? x : gather(x, axis, origins)}});
  });
}

af_err af_topk(af_array* values, af_array* indices, af_array in, int k, int dim,
               af_topk_function order) {
  return entry([&] {
    const Array x = real_operand(unwrap(in));
    const int axis = dim == -1 ? first_long_axis(x.shape()) : to_axis(dim);
    if (x.is_empty() || k < 1 || k > x.size(axis))
      fail(Error::argument, "k is {}, but must be from 1 to the length of dim {} of in {}", k, axis,
           x);
    require_countable(x, x.size(axis));
    const auto [best, origins] = ops::first_in_order(x, axis, to_order(order), k);
    wrap_all({{values, best}, {indices, origins}});
  });
}

af_err af_set_unique(af_array* out, af_array in, bool is_sorted) {
  return entry(out, [&] { return ops::unique(set_of(in, "in"), is_sorted); });
}

af_err af_set_union(af_array* out, af_array first, af_array second, bool /*is_unique*/) {
  return entry(out, [&] { return std::apply(ops::set_union, sets_of(first, second)); });
}

af_err af_set_intersect(af_array* out, af_array first, af_array second, bool is_unique) {
  return entry(out, [&] {
    const auto [a, b] = sets_of(first, second);
    return ops::set_intersection(a, b, is_unique);
  });
}
