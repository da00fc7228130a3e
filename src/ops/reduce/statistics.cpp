#include "ops/reduce/statistics.h"

#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

Array share_of_sum(const Array& x, AxisSet axes, int correction) {
  const Array total = sum(x, axes);
  const Index count = element_count(collapsed(x.shape(), ~axes));
  return total / scalar_like(total, static_cast<double>(count - correction));
}

}  // namespace

Array mean(const Array& x, AxisSet axes) { return share_of_sum(x, axes, 0); }

// Two passes, because the mean of the squares less the squared mean cancels when the mean is large.
Array variance(const Array& x, AxisSet axes, int correction) {
  const Array values = cast(x, widened(x.type()));
  const Array distances = values - mean(values, axes);
  return share_of_sum(distances * distances, axes, correction);
}

}  // namespace kiln::ops
