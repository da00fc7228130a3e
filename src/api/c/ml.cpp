// Convolution for neural networks, and its gradients.
#include "af/ml.h"

#include "af/signal.h"
#include "api/c/entry.h"
#include "ops/maths/maths.h"
#include "ops/network/layer.h"
#include "ops/reduce/reduce.h"

namespace kiln::api {
namespace {

// As in a dim4, a missing second value is 1, even for a padding. Later ones mean nothing.
std::array<Index, 2> to_setting(const char* name, unsigned count, const dim_t* values,
                                Index least) {
  if (count == 0 || count > dim_count)
    fail(Error::argument, "{} has {} values, but needs 1 or 2", name, count);
  require_pointer(values, name);
  const std::array<Index, 2> setting = {values[0], count > 1 ? values[1] : 1};
  for (const int axis : {0, 1}) {
    if (setting[axis] >= least && setting[axis] <= INT32_MAX) continue;
    fail(Error::argument, "{}[{}] is {}, but must be from {} to {}", name, axis, setting[axis],
         least, INT32_MAX);
  }
  return setting;
}

Windows to_windows(unsigned stride_dims, const dim_t* strides, unsigned padding_dims,
                   const dim_t* paddings, unsigned dilation_dims, const dim_t* dilations) {
  return {to_setting("strides", stride_dims, strides, 1),
          to_setting("paddings", padding_dims, paddings, 0),
          to_setting("dilations", dilation_dims, dilations, 1)};
}

Array signal_operand(af_array handle, const char* name) {
  Array signal = unwrap(handle, name);
  if (!is_real_floating(signal.type()))
    fail(Error::type, "{} is {}, but must be real and floating", name, signal);
  return signal;
}

// The other operands take the signal's type.
Array operand_for(const Array& signal, af_array handle, const char* name) {
  return ops::cast(real_operand(unwrap(handle, name), name), signal.type());
}

void require_shape(const Array& array, const char* name, const Shape& shape) {
  if (array.shape() != shape)
    fail(Error::size, "{} is {}, but the convolution gives dims {}", name, array, shape);
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_convolve2_nn(af_array* out, af_array signal, af_array filter, unsigned stride_dims,
                       const dim_t* strides, unsigned padding_dims, const dim_t* paddings,
                       unsigned dilation_dims, const dim_t* dilations) {
  return entry(out, [&] {
    const Array in = signal_operand(signal, "signal");
    const Array weights = operand_for(in, filter, "filter");
    return ops::convolve_layer(
        in, weights,
        to_windows(stride_dims, strides, padding_dims, paddings, dilation_dims, dilations));
  });
}

af_err af_convolve2_gradient_nn(af_array* out, af_array incoming_gradient, af_array original_signal,
                                af_array original_filter, af_array convolved_output,
                                unsigned stride_dims, const dim_t* strides, unsigned padding_dims,
                                const dim_t* paddings, unsigned dilation_dims,
                                const dim_t* dilations, af_conv_gradient_type grad_type) {
  return entry(out, [&] {
    if (grad_type < AF_CONV_GRADIENT_DEFAULT || grad_type > AF_CONV_GRADIENT_BIAS)
      refuse_enum("grad_type", grad_type, "af_conv_gradient_type");
    const Array signal = signal_operand(original_signal, "original_signal");
    const Array filter = operand_for(signal, original_filter, "original_filter");
    const Array incoming = operand_for(signal, incoming_gradient, "incoming_gradient");
    const Windows windows =
        to_windows(stride_dims, strides, padding_dims, paddings, dilation_dims, dilations);
    const Shape shape = ops::layer_shape(signal, filter, windows);
    require_shape(incoming, "incoming_gradient", shape);
    require_shape(described(convolved_output, "convolved_output"), "convolved_output", shape);
    if (grad_type == AF_CONV_GRADIENT_BIAS)
      return ops::cast(ops::sum(incoming, ~axis_bit(2)), signal.type());
    if (grad_type == AF_CONV_GRADIENT_FILTER)
      return ops::filter_gradient(incoming, signal, filter.shape(), windows);
    return ops::signal_gradient(incoming, signal.shape(), filter, windows);
  });
}
