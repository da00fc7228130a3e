#include "ops/sort/derivatives.h"

#include "ops/data/arrange.h"
#include "ops/data/transposes.h"
#include "ops/maths/maths.h"
#include "ops/sort/median.h"

namespace kiln::ops::traced {

Sorted sort_with_origins(const Array& x, int axis, Order order) {
  Derivation step({&x});
  Sorted sorted = ops::sort_with_origins(x, axis, order);
  step.keep(sorted.origins);
  step.finish_in_place(sorted.values, [axis](Pullback& back) {
    back.add(0, unsorted(back.cotangent, axis, back.kept(0)));
  });
  return sorted;
}

Array median(const Array& x, int axis, DType type) {
  const Array sorted = cast(sort(x, axis, Order::ascending), type);
  const Index length = x.size(axis);
  const Array middle =
      slice(sorted, axis, {(length - 1) / 2, 1}) + slice(sorted, axis, {length / 2, 1});
  return with_gradient_of(middle * scalar_like(middle, 0.5),
                          ops::median(stop_gradient(x), axis, type));
}

}  // namespace kiln::ops::traced
