// Transforms, filters, the parts of images, and special functions.
#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include "ops/image/distance.h"
#include "ops/image/regions.h"
#include "ops/network/attention.h"
#include "ops/network/layer.h"
#include "ops/signal/convolve.h"
#include "ops/signal/fft.h"
#include "ops/signal/median_filter.h"
#include "ops/signal/recurrence.h"
#include "ops/special/special.h"
#include "results.h"

namespace kiln::python {

namespace {

using namespace ops;

// Arrays of one device, and Python's numbers.
Variable special_of(std::string_view name, nb::handle dtype, const nb::args& given) {
  std::vector<nb::handle> objects;
  Device* device = nullptr;
  for (const nb::handle object : given) {
    objects.push_back(object);
    if (const Variable* variable = variable_of(object)) device = &variable->device();
  }
  if (device == nullptr) device = &to_device(nb::none());
  const DType type = fitted(to_dtype(dtype), *device);
  std::vector<Array> operands;
  for (const nb::handle object : objects) {
    const Array operand = type_of_number(object) ? constant(*device, to_scalar(object, type), {})
                                                 : to_array(object, device);
    for (const Array& earlier : operands) check_together(earlier, operand);
    operands.push_back(operand);
  }
  return result_among(unlocked([&] { return special_function(name, type, operands); }), objects);
}

// The shapes and types have been checked.
Array attention_of(const Array& query, const Array& key, const Array& value, nb::handle mask,
                   double scale, bool is_causal, Index window) {
  Scoring scoring = {scale, band_of(query.size(1), key.size(1), is_causal, window)};
  if (!mask.is_none()) scoring.mask = to_array(mask);
  for (const Array& other : {key, value, scoring.mask.value_or(key)})
    check_same_device(query.device(), other.device());
  return unlocked([&] { return attention(query, key, value, scoring); });
}

}  // namespace

void bind_signals(nb::module_& module) {
  define_slow(
      module, "fft", +[](const Array& x, int rank, bool is_inverse) {
        return fft(x, rank, is_inverse ? Direction::inverse : Direction::forward);
      });
  define_slow(module, "fft_of_real", fft_of_real);
  define_slow(module, "real_inverse_fft", real_inverse_fft);
  define_slow(module, "convolve", convolve_by_cost);
  define_slow(module, "convolve_directly", convolve);
  define_slow(module, "convolve_by_fft", convolve_by_fft);
  define_slow(module, "recurrence", recurrence);
  define_slow(module, "rank_filter", rank_filter);
  module.def("windows", [](const Array& x, nb::handle extents) {
    const Shape shape = to_shape(extents);
    return unlocked([&] { return windows_of(x, shape); });
  });
  define_slow(
      module, "label_plane", +[](const Array& mask, bool has_diagonals) {
        return label_regions(mask, has_diagonals ? Neighbours::eight : Neighbours::four);
      });
  define_slow(
      module, "label_by_distances",
      +[](const Array& mask, const Array& distances) { return label_regions(mask, distances); });
  define_slow(
      module, "label_bounds", +[](const Array& labels, Index count, int axis) {
        return label_bounds(labels, count, labels.rank() - 1 - axis);
      });
  define_slow(
      module, "nearest_along", +[](const Array& squares, int axis, double spacing) {
        const Nearest nearest = nearest_along(squares, squares.rank() - 1 - axis, spacing);
        return std::pair(nearest.squares, nearest.positions);
      });
  module.def("special", special_of);
  module.def("attention", attention_of, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg(), nb::arg(), nb::arg());
  using Pair = std::array<Index, 2>;
  define_slow(
      module, "convolve_layer",
      +[](const Array& x, const Array& weights, Pair strides, Pair paddings, Pair dilations) {
        for (Pair* pair : {&strides, &paddings, &dilations}) std::ranges::reverse(*pair);
        return convolve_layer(x, weights, {strides, paddings, dilations});
      });
}

}  // namespace kiln::python
