#include "api/cpp/calls.h"

namespace af {

using namespace calls;

// NOLINTBEGIN(performance-unnecessary-value-param): the signatures are part of the ABI.
array convolve2NN(const array& signal, const array& filter, dim4 stride, dim4 padding,
                  dim4 dilation) {
  return make(af_convolve2_nn, signal, filter, 2U, stride.get(), 2U, padding.get(), 2U,
              dilation.get());
}

array convolve2GradientNN(const array& incoming_gradient, const array& original_signal,
                          const array& original_filter, const array& convolved_output, dim4 stride,
                          dim4 padding, dim4 dilation, convGradientType grad_type) {
  return make(af_convolve2_gradient_nn, incoming_gradient, original_signal, original_filter,
              convolved_output, 2U, stride.get(), 2U, padding.get(), 2U, dilation.get(), grad_type);
}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace af

af::array kiln::attention(const af::array& query, const af::array& key, const af::array& value,
                          const attention_options& options) {
  const kiln_attention_options plain = {options.scale, options.causal, options.window,
                                        options.mask.isempty() ? nullptr : options.mask.get()};
  return af::calls::make(kiln_attention, query, key, value, &plain);
}
