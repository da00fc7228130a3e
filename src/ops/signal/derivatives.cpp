#include "ops/signal/derivatives.h"

#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/transposes.h"
#include "ops/maths/maths.h"
#include "ops/signal/median_filter.h"
#include "ops/sort/median.h"

namespace kiln::ops::traced {

Array fft(const Array& x, int rank, Direction direction) {
  Derivation step({&x});
  const Direction other = direction == Direction::forward ? Direction::inverse : Direction::forward;
  return step.finish(ops::fft(x, rank, direction), [rank, other](Pullback& back) {
    back.add(0, ops::fft(back.cotangent, rank, other));
  });
}

Array fft_of_real(const Array& x, int rank) {
  Derivation step({&x});
  return step.finish(ops::fft_of_real(x, rank), [rank, shape = x.shape()](Pullback& back) {
    back.add(0, ops::fft(resized(back.cotangent, shape), rank, Direction::inverse));
  });
}

Array real_inverse_fft(const Array& half, int rank, Index length) {
  Derivation step({&half});
  return step.finish(ops::real_inverse_fft(half, rank, length), [rank, length](Pullback& back) {
    // Every frequency stands for its mirror image too, unless it is its own.
    const Array once = ops::fft_of_real(back.cotangent, rank);
    const Array at = coordinate(once.device(), index_type(length + 1), once.shape(), 0);
    const Array is_alone = logical_or(is_zero(at), equal(at + at, integer_like(at, length)));
    back.add(0, select(is_alone, once, once + once));
  });
}

// The filter's value, with the derivative of a median of every window.
Array median_filter(const Array& x, Index height, Index width, bool reflects) {
  const std::array extents = {height, width};
  Array source = x;
  std::vector<AxisMap> axes = same_axes(x.rank());
  for (const int axis : {0, 1}) {
    axes[axis] = {
        reflects ? 0 : -(extents[axis] / 2), {{{axis, 1}, {x.rank() + axis, 1}}}, Border::zero};
    if (!reflects) continue;
    const Index period = std::max<Index>(2 * x.size(axis) - 2, 1);
    const Array at = iota(x.device(), DType::s64, {x.size(axis) + extents[axis] - 1});
    const Array phase = truncated_remainder(
        at + integer_like(at, period - extents[axis] / 2 % period), integer_like(at, period));
    source = take(source, axis, minimum(phase, integer_like(at, period) - phase));
  }
  const Array windows = view(source, appended(appended(x.shape(), height), width), std::move(axes));
  const Array middles =
      ops::median(reshape(windows, appended(x.shape(), height * width)), x.rank(), x.type());
  return with_gradient_of(reshape(middles, x.shape()),
                          ops::median_filter(stop_gradient(x), height, width, reflects));
}

}  // namespace kiln::ops::traced
