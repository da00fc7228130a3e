// Transforms and filters.
#include <nanobind/stl/array.h>

#include "arguments.h"
#include "ops/network/layer.h"
#include "ops/signal/convolve.h"
#include "ops/signal/fft.h"
#include "ops/signal/median_filter.h"

namespace kiln::python {

using namespace ops;

void bind_signals(nb::module_& module) {
  define_slow(
      module, "fft", +[](const Array& x, int rank, bool is_inverse) {
        return fft(x, rank, is_inverse ? Direction::inverse : Direction::forward);
      });
  define_slow(module, "fft_of_real", fft_of_real);
  define_slow(module, "real_inverse_fft", real_inverse_fft);
  define_slow(module, "convolve", convolve_by_cost);
  define_slow(module, "median_filter", median_filter);
  using Pair = std::array<Index, 2>;
  define_slow(
      module, "convolve_layer",
      +[](const Array& x, const Array& weights, Pair strides, Pair paddings, Pair dilations) {
        for (Pair* pair : {&strides, &paddings, &dilations}) std::ranges::reverse(*pair);
        return convolve_layer(x, weights, {strides, paddings, dilations});
      });
}

}  // namespace kiln::python
