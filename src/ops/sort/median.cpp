#include "ops/sort/median.h"

#include <cmath>

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/maths/maths.h"
#include "ops/sort/derivatives.h"
#include "ops/sort/order_statistics.h"

namespace kiln::ops {
namespace {

Array midpoint(const Array& a, const Array& b) {
  const Array half = scalar_like(a, 0.5);
  const Array total = a + b;
  return select(is_infinite(total), a * half + b * half, total * half);
}

// `last` is the greatest of the line, and so NaN if any is.
Array unless_nan(const Array& result, const Array& last) {
  return select(is_nan(last), last, result);
}

}  // namespace

Array median(const Array& x, int axis, DType type) {
  const Index length = x.size(axis);
  if (length == 1) return cast(x, type);
  if (is_traced(x)) return traced::median(x, axis, type);
  std::vector<Index> ranks = {(length - 1) / 2};
  if (length % 2 == 0) ranks.push_back(length / 2);
  if (is_floating(x.type()) && length > 2) ranks.push_back(length - 1);
  std::vector<Array> found = select_ranks(x, axis, ranks);
  for (Array& each : found) each = cast(each, widened(type));
  Array middle = length % 2 == 0 ? midpoint(found[0], found[1]) : found[0];
  if (is_floating(x.type())) middle = unless_nan(middle, found.back());
  Array result = cast(middle, type);
  evaluate(result);
  return result;
}

Array quantiles(const Array& x, int axis, std::span<const double> fractions, Between between,
                DType type) {
  const Index count = std::ssize(fractions);
  const Index last = x.size(axis) - 1;
  std::vector<Index> ranks(2 * count + 1, last);
  std::vector<double> shares;
  for (Index at = 0; at < count; ++at) {
    const double exact = fractions[at] * static_cast<double>(last);
    const double place = between == Between::lower     ? std::floor(exact)
                         : between == Between::higher  ? std::ceil(exact)
                         : between == Between::nearest ? std::nearbyint(exact)
                                                       : exact;
    ranks[at] = static_cast<Index>(place);
    ranks[count + at] = static_cast<Index>(std::ceil(place));
    shares.push_back(between == Between::midpoint ? 0.5 : place - std::floor(place));
  }
  const Array found = cast(order_statistics(x, axis, ranks), type);
  const Array low = slice(found, axis, {0, count});
  const Array high = slice(found, axis, {count, count});
  // The device may have no doubles.
  const std::vector<float> singles(shares.begin(), shares.end());
  const void* elements = type == DType::f64 ? static_cast<void*>(shares.data())
                                            : static_cast<const void*>(singles.data());
  const Array share = laid_along(upload(x.device(), type, {count}, elements), axis, x.rank());
  const Array blend = low * (scalar_like(share, 1) - share) + high * share;
  // Equal neighbours give their own value, even if it is infinite, but keep their gradients.
  return unless_nan(with_gradient_of(blend, select(equal(low, high), low, blend)),
                    slice(found, axis, {2 * count, 1}));
}

}  // namespace kiln::ops
