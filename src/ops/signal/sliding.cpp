#include "ops/signal/sliding.h"

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/derivation.h"
#include "ops/maths/maths.h"
#include "ops/maths/variants.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {

Array sliding_products(const Array& signal, const Array& taps, Index first, Index stop) {
  // From so many products on, a test of the border for each costs more than a padded copy.
  constexpr Index least_padded = 1 << 13;
  // And from so many, masking them costs more than waiting to see whether they need it.
  constexpr Index least_checked = 1 << 15;
  const Index skipped = std::max<Index>(0, 1 - stop);
  const Index start = first + skipped;
  const Shape shape = {std::min(taps.size(0), signal.size(0) - first) - skipped, stop - first};
  const Index span = shape[0] + shape[1] - 1;
  const bool overhangs = start < 0 || start + span > signal.size(0);
  const auto windows = [&](const Array& x, bool is_stored) {
    const Array part =
        view(x, {span}, {AxisMap::from(0, start, 1, overhangs ? Border::zero : Border::none)});
    if (is_stored) evaluate(part);
    return cast(view(part, shape, {{0, {{{0, 1}, {1, 1}}}}}), widened(x.type()));
  };
  evaluate(std::array{signal, taps});
  const Array factors = cast(slice(taps, 0, {skipped, shape[0]}), widened(taps.type()));
  const bool pads = overhangs && element_count(shape) >= least_padded;
  Array products = windows(signal, pads) * factors;
  // The border's zero times an infinite tap would be NaN.
  if (overhangs && is_floating(taps.type()) &&
      (element_count(shape) < least_checked ||
       first_element(all(all_examples(is_finite(factors)), every_axis)).real == 0)) {
    const Array ones = constant(signal.device(), Scalar::of(1, DType::u32), signal.shape());
    products = select(windows(ones, pads), products, scalar_like(products, 0));
  }
  return reshape(cast(sum(products, axis_bit(0)), signal.type()), {shape[1]});
}

}  // namespace kiln::ops
