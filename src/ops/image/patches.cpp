#include "ops/image/patches.h"

#include "ops/data/arrange.h"
#include "ops/image/derivatives.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {

Array unwrap(const Array& images, const Patches& patches) {
  if (is_traced(images)) return traced::unwrap(images, patches);
  Shape shape = {1, 1, 1, 1, images.size(2), images.size(3)};
  std::vector<AxisMap> axes = {{}, {}, AxisMap::from(4), AxisMap::from(5)};
  for (const int axis : {0, 1}) {
    const Patching& cut = patches[axis];
    shape[axis] = cut.window;
    shape[2 + axis] = cut.count(images.size(axis));
    axes[axis] = {-cut.padding, {{{axis, 1}, {2 + axis, cut.stride}}}, Border::zero};
  }
  check_shape(shape);
  return reshape(view(images, shape, std::move(axes)),
                 {shape[0] * shape[1], shape[2] * shape[3], shape[4], shape[5]});
}

// The pixel at `stride * whole + rest` is pixel `rest + stride * back` of patch `whole - back`, for
// each `back` that the window reaches. The axes are rest and whole twice, the batches, and two
// backs.
Array wrap(const Array& columns, const std::array<Index, 2>& extents, const Patches& patches) {
  if (is_traced(columns)) return traced::wrap(columns, extents, patches);
  Shape source = {1, 1, 1, 1, columns.size(2), columns.size(3)};
  Shape shape = {1, 1, 1, 1, source[4], source[5], 1, 1};
  std::vector<AxisMap> axes = same_axes(source.size());
  for (const int axis : {0, 1}) {
    const Patching& cut = patches[axis];
    const int rest = 2 * axis;
    const int back = 6 + axis;
    source[axis] = cut.window;
    source[2 + axis] = cut.count(extents[axis]);
    shape[rest] = cut.stride;
    shape[rest + 1] = ceil_div(extents[axis] + cut.padding, cut.stride);
    shape[back] = ceil_div(cut.window, cut.stride);
    axes[axis] = {0, {{{rest, 1}, {back, cut.stride}}}, Border::zero};
    axes[2 + axis] = {0, {{{rest + 1, 1}, {back, -1}}}, Border::zero};
  }
  check_shape(shape);
  const Array padded = reshape(
      sum(view(reshape(cast(columns, widened(columns.type())), source), shape, std::move(axes)),
          every_axis << 6),
      {shape[0] * shape[1], shape[2] * shape[3], shape[4], shape[5]});
  const Array cropped = slice(slice(padded, 0, {patches[0].padding, extents[0]}), 1,
                              {patches[1].padding, extents[1]});
  return narrowed(cropped, columns.type());
}

}  // namespace kiln::ops
