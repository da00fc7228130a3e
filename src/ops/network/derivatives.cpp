#include "ops/network/derivatives.h"

namespace kiln::ops::traced {
namespace {

// Of a layer's three arrays, that which each kind of correlation gives.
constexpr std::array givers = {Correlation::signal_gradient, Correlation::filter_gradient,
                               Correlation::forward};

Array correlate(Correlation::Kind kind, const Array& first, const Array& second, const Shape& shape,
                const Windows& windows) {
  if (kind == Correlation::forward) return convolve_layer(first, second, windows);
  if (kind == Correlation::signal_gradient) return signal_gradient(second, shape, first, windows);
  return filter_gradient(second, first, shape, windows);
}

}  // namespace

// The sum of the output times the layer is linear in all three arrays, and each kind is its
// gradient with respect to one. So the cotangent just takes the result's place.
Array correlation(Correlation::Kind kind, const Array& first, const Array& second,
                  const Shape& shape, const Windows& windows) {
  Derivation step({&first, &second});
  step.keep(first, step.traces(1));
  step.keep(second, step.traces(0));
  const std::array shapes = {first.shape(), second.shape()};
  const auto rule = [kind, shapes, windows](Pullback& back) {
    const auto own = std::ranges::find(givers, kind) - givers.begin();
    const std::array roles = {own == 0 ? 1 : 0, own == 2 ? 1 : 2};
    for (const int input : {0, 1}) {
      if (!back.wants(input)) continue;
      const auto multiply = [&](const Array& g, const Array& other) {
        // A filter's gradient is a sum over the images, which shared examples can join.
        const auto whole = [&](const Array& x) {
          if (givers[roles[input]] != Correlation::filter_gradient) return x;
          const Array all = back.with_shared_examples(input, x, 4);
          return reshape(all, with_extent(x.shape(), 3, all.elements() / x.elements() * x.size(3)));
        };
        const bool is_first = own < roles[1 - input];
        return correlate(givers[roles[input]], whole(is_first ? g : other),
                         whole(is_first ? other : g), shapes[input], windows);
      };
      back.add(input, back.contracted(back.kept(1 - input), multiply));
    }
  };
  return step.finish(correlate(kind, first, second, shape, windows), rule);
}

}  // namespace kiln::ops::traced
