#include "ops/data/masked.h"

#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/selection.h"
#include "ops/maths/maths.h"
#include "ops/reduce/statistics.h"

namespace kiln::ops {

Masked masked(const Array& x, const Array& mask) {
  const int inner_axes = x.rank() - mask.rank();
  return {x, reshape(mask, collapsed(x.shape(), axis_bit(inner_axes) - 1)), inner_axes};
}

Array compacted(const Masked& x) {
  const Index* extents = x.values.shape().begin();
  const Shape lines =
      with_extent({extents, extents + x.inner_axes + 1}, x.inner_axes, x.mask.elements());
  return take(reshape(x.values, lines), x.inner_axes,
              nonzero_positions(x.mask, index_type(x.mask.elements())));
}

Array filled_with(const Masked& x, const Array& otherwise) {
  return select(x.mask, x.values, otherwise);
}

Array mean_of(const Masked& x) {
  return mean(filled_with(x, scalar_like(x.values, 0)), every_axis, x.mask);
}

}  // namespace kiln::ops
