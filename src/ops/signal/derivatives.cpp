#include "ops/signal/derivatives.h"

#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/maths.h"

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

}  // namespace kiln::ops::traced
