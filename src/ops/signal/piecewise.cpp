#include "ops/signal/piecewise.h"

#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"
#include "ops/sort/search.h"

namespace kiln::ops {

Array piecewise_linear(const Array& x, const Array& knots, const Array& values) {
  const auto formula = [](Number place, Number start, Number end, Number first, Number second) {
    const ir::Value at = place.real;
    const ir::Value width = end.real - start.real;
    const ir::Value slope = (second.real - first.real) / select(equal(width, 0), 1, width);
    const ir::Value forward = slope * (at - start.real) + first.real;
    // Only infinities and NaNs need more than that.
    const ir::Value is_level = equal(at, start.real) | equal(first.real, second.real);
    const ir::Value backward = select(is_level, first.real, slope * (at - end.real) + second.real);
    return select(equal(forward, forward), forward, select(equal(at, at), backward, at));
  };
  // Positions are clamped, so beyond an end both neighbours are that end.
  const Array after = count_before(knots, x, true);
  const Array before = after - integer_like(after, 1);
  return reshape(
      elementwise("piecewise_linear", x.type(), formula, x, gather(knots, 0, before),
                  gather(knots, 0, after), gather(values, 0, before), gather(values, 0, after)),
      x.shape());
}

}  // namespace kiln::ops
