#include "ops/network/batched_layer.h"

#include "ops/data/arrange.h"
#include "ops/data/transposes.h"
#include "ops/linear/matmul.h"
#include "ops/maths/maths.h"

namespace kiln::ops {
namespace {

// A view of the signal. Its first three axes are those of a place, and the rest those of a filter.
struct EveryWindow {
  EveryWindow(const Shape& output, const Shape& filter, const Windows& windows)
      : shape{output[0], output[1], output[3], filter[0], filter[1], filter[2]},
        axes{{}, {}, AxisMap::from(5), AxisMap::from(2)} {
    for (const int axis : {0, 1}) {
      axes[axis] = {-windows.paddings[axis],
                    {{{axis, windows.strides[axis]}, {3 + axis, windows.dilations[axis]}}},
                    Border::zero};
    }
  }

  Array as_rows(const Array& signal) const {
    return reshape(view(signal, shape, axes),
                   {shape[0] * shape[1] * shape[2], shape[3] * shape[4] * shape[5], 1, 1});
  }

  Shape shape;
  std::vector<AxisMap> axes;
};

Array by_last_axis(const Array& x) {
  return reshape(x, {x.elements() / x.size(3), x.size(3), 1, 1});
}
Array by_output_channel(const Array& output) { return by_last_axis(swap_axes(output, 2, 3)); }

}  // namespace

Array correlate_examples(const Array& signal, const Array& filter, const Shape& output,
                         const Windows& windows) {
  const Array totals = matmul(EveryWindow(output, filter.shape(), windows).as_rows(signal),
                              MatrixForm::plain, by_last_axis(filter), MatrixForm::plain);
  return swap_axes(reshape(totals, {output[0], output[1], output[3], output[2]}), 2, 3);
}

Array signal_gradient_of_examples(const Array& incoming, const Shape& signal, const Array& filter,
                                  const Windows& windows) {
  const EveryWindow every(incoming.shape(), filter.shape(), windows);
  const Array rows = matmul(by_output_channel(incoming), MatrixForm::plain, by_last_axis(filter),
                            MatrixForm::transposed);
  return cast(transposed_view(reshape(rows, every.shape), signal, every.axes), incoming.type());
}

Array filter_gradient_of_examples(const Array& incoming, const Array& signal, const Shape& filter,
                                  const Windows& windows) {
  return reshape(matmul(EveryWindow(incoming.shape(), filter, windows).as_rows(signal),
                        MatrixForm::transposed, by_output_channel(incoming), MatrixForm::plain),
                 filter);
}

}  // namespace kiln::ops
