// Running totals and differences.
#include "ops/reduce/scan.h"

#include "af/algorithm.h"
#include "api/c/entry.h"

namespace kiln::api {
namespace {

Combine to_combine(af_binary_op op) {
  switch (op) {
    case AF_BINARY_ADD: return Combine::sum;
    case AF_BINARY_MUL: return Combine::product;
    case AF_BINARY_MIN: return Combine::min;
    case AF_BINARY_MAX: return Combine::max;
    default: refuse_enum("op", op, "af_binary_op");
  }
}

Array scanned(const Array& x, int axis, af_binary_op op, bool is_inclusive,
              const ops::Restarts& restarts) {
  return (is_inclusive ? ops::cumulative : ops::cumulative_before)(to_combine(op), x, axis,
                                                                   restarts);
}

Array difference(const Array& x, int axis, int times) {
  const Array result = ops::differences(x, axis, times);
  return result.is_empty() ? empty_array(x.type()) : as_work(result);
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_accum(af_array* out, af_array in, int dim) {
  return entry(out, [&] { return ops::cumulative(Combine::sum, unwrap(in), to_axis(dim)); });
}

af_err af_scan(af_array* out, af_array in, int dim, af_binary_op op, bool inclusive_scan) {
  return entry(out, [&] { return scanned(unwrap(in), to_axis(dim), op, inclusive_scan, {}); });
}

af_err af_scan_by_key(af_array* out, af_array key, af_array in, int dim, af_binary_op op,
                      bool inclusive_scan) {
  return entry(out, [&] {
    const int axis = to_axis(dim);
    const Array keys = unwrap(key, "key");
    const Array x = unwrap(in);
    if (keys.shape() != x.shape())
      fail(Error::argument, "key {} must have the dims of in {}", keys, x);
    if (!x.is_empty() && (!is_integer(keys.type()) || size_of(keys.type()) < 4))
      fail(Error::type, "key is {}, but must be 32-bit or 64-bit integers", keys);
    return scanned(x, axis, op, inclusive_scan, ops::run_starts(keys, axis));
  });
}

af_err af_diff1(af_array* out, af_array in, int dim) {
  return entry(out, [&] { return difference(unwrap(in), to_axis(dim), 1); });
}

af_err af_diff2(af_array* out, af_array in, int dim) {
  return entry(out, [&] { return difference(unwrap(in), to_axis(dim), 2); });
}
