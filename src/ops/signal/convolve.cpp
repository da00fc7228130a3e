#include "ops/signal/convolve.h"

#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {

Array convolve(const Array& signal, const Array& filter, int rank, bool expands) {
  // The filter's own axes come after all the others.
  const int outer = signal.rank();
  Shape windows_shape = Shape::filled(outer + rank, 1);
  Shape weights_shape = windows_shape;
  std::vector<AxisMap> windows = same_axes(outer);
  std::vector<AxisMap> weights = same_axes(outer);
  for (int axis = 0; axis < outer; ++axis) {
    windows_shape[axis] = signal.size(axis);
    const Index taps = filter.size(axis);
    if (axis >= rank) {
      weights_shape[axis] = taps;
      continue;
    }
    if (expands) windows_shape[axis] += taps - 1;
    windows_shape[outer + axis] = weights_shape[outer + axis] = taps;
    windows[axis] = {expands ? 0 : taps / 2, {{{axis, 1}, {outer + axis, -1}}}, Border::zero};
    weights[axis] = AxisMap::from(outer + axis);
  }
  const Array products = view(signal, windows_shape, std::move(windows)) *
                         view(filter, weights_shape, std::move(weights));
  const Array totals = sum(products, every_axis << outer);
  return reshape(totals, {totals.shape().begin(), totals.shape().begin() + outer});
}

}  // namespace kiln::ops
