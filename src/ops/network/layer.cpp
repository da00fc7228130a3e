#include "ops/network/layer.h"

#include "base/error.h"
#include "exec/call.h"
#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/network/batched_layer.h"
#include "ops/network/derivatives.h"
#include "ops/network/patches.h"

namespace kiln::ops {
namespace {

// Vendors' libraries load this many bytes at once.
constexpr size_t alignment = 16;

Array flipped(const Array& filter) { return flip(flip(filter, 0), 1); }

// The same elements in memory, as a vendor's library needs them.
Array packed(const Array& x) {
  Layout layout = dense_layout_of(x);
  if (layout.address(x.type()).offset % alignment != 0) layout = layout_of(copy(x));
  return array_over(x.device(), x.type(), x.shape(), layout);
}

// The arrays are packed, and the one that `kind` names is written.
bool perform(Correlation::Kind kind, const Array& signal, const Array& filter, const Array& output,
             const Windows& windows) {
  const auto part = [](const Array& x) {
    return Correlation::Part{x.shape(), layout_of(x).address(x.type())};
  };
  return signal.device().perform(
      Correlation{kind, signal.type(), windows, part(signal), part(filter), part(output)});
}

bool has_no_products(const Shape& shape, const Array& first, const Array& second) {
  return element_count(shape) == 0 || first.is_empty() || second.is_empty();
}

}  // namespace

Shape layer_shape(const Array& signal, const Array& filter, const Windows& windows) {
  if (signal.size(2) != filter.size(2)) {
    fail(Error::size, "the signal {} has {} channels in dim 2, so the filter {} needs as many",
         signal, signal.size(2), filter);
  }
  Shape shape = {0, 0, filter.size(3), signal.size(3)};
  for (const int axis : {0, 1}) {
    if (filter.size(axis) == 0) fail(Error::size, "the filter {} has an empty window", filter);
    const Index reach = checked_product(filter.size(axis) - 1, windows.dilations[axis]) + 1;
    const Index padded = signal.size(axis) + 2 * windows.paddings[axis];
    if (reach > padded) {
      fail(Error::size,
           "along dim {}, the filter {} spans {} with dilation {}, but the signal {} has only {} "
           "with padding {}",
           axis, filter, reach, windows.dilations[axis], signal, padded, windows.paddings[axis]);
    }
    shape[axis] = (padded - reach) / windows.strides[axis] + 1;
  }
  check_shape(shape);
  return shape;
}

Array convolve_layer(const Array& signal, const Array& filter, const Windows& windows) {
  const Shape shape = layer_shape(signal, filter, windows);
  if (is_traced(signal, filter))
    return traced::correlation(Correlation::forward, signal, filter, shape, windows);
  if (has_no_products(shape, signal, filter))
    return constant(signal.device(), {signal.type()}, shape);
  if (is_batched(filter)) return correlate_examples(signal, flipped(filter), shape, windows);
  if (is_batched(signal)) {
    return with_batch_along(3, signal,
                            [&](const Array& own) { return convolve_layer(own, filter, windows); });
  }
  const auto routine = [shape, windows](const Array& own_signal, const Array& own_filter) {
    const Array in = packed(own_signal);
    const Array weights = packed(own_filter);
    if (Array out = allocate(in.device(), in.type(), shape);
        perform(Correlation::forward, in, weights, out, windows)) {
      return out;
    }
    return correlate_by_patches(in, weights, shape, windows);
  };
  return call({signal.type(), shape, "convolution"}, routine, signal, flipped(filter));
}

Array signal_gradient(const Array& incoming, const Shape& signal, const Array& filter,
                      const Windows& windows) {
  if (is_traced(incoming, filter))
    return traced::correlation(Correlation::signal_gradient, filter, incoming, signal, windows);
  if (has_no_products(signal, incoming, filter))
    return constant(incoming.device(), {incoming.type()}, signal);
  if (is_batched(filter))
    return signal_gradient_of_examples(incoming, signal, flipped(filter), windows);
  if (is_batched(incoming)) {
    return with_batch_along(3, incoming, [&](const Array& own) {
      return signal_gradient(own, with_extent(signal, 3, own.size(3)), filter, windows);
    });
  }
  const auto routine = [signal, windows](const Array& own_incoming, const Array& own_filter) {
    const Array in = packed(own_incoming);
    const Array weights = packed(own_filter);
    if (Array out = allocate(in.device(), in.type(), signal);
        perform(Correlation::signal_gradient, out, weights, in, windows)) {
      return out;
    }
    return signal_gradient_by_patches(in, signal, weights, windows);
  };
  return call({incoming.type(), signal, "convolution_gradient"}, routine, incoming,
              flipped(filter));
}

Array filter_gradient(const Array& incoming, const Array& signal, const Shape& filter,
                      const Windows& windows) {
  if (is_traced(incoming, signal))
    return traced::correlation(Correlation::filter_gradient, signal, incoming, filter, windows);
  if (has_no_products(filter, incoming, signal))
    return constant(incoming.device(), {incoming.type()}, filter);
  if (is_batched(incoming, signal))
    return flipped(filter_gradient_of_examples(incoming, signal, filter, windows));
  const auto routine = [filter, windows](const Array& own_incoming, const Array& own_signal) {
    const Array in = packed(own_incoming);
    const Array source = packed(own_signal);
    if (Array out = allocate(in.device(), in.type(), filter);
        perform(Correlation::filter_gradient, source, out, in, windows)) {
      return out;
    }
    return filter_gradient_by_patches(in, source, filter, windows);
  };
  return flipped(
      call({incoming.type(), filter, "convolution_gradient"}, routine, incoming, signal));
}

}  // namespace kiln::ops
