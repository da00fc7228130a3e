// Patches, Fourier transforms and layers. They are linear in each operand, and each is the adjoint
// of another.
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/gradient/rules.h"
#include "ops/maths/maths.h"
#include "ops/network/layer.h"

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

Array unwrap(const Array& images, const Patches& patches) {
  Derivation step({&images});
  const std::array extents = {images.size(0), images.size(1)};
  return step.finish(ops::unwrap(images, patches), [extents, patches](Pullback& back) {
    back.mask();
    back.add(0, ops::wrap(back.cotangent, extents, patches));
  });
}

Array wrap(const Array& columns, const std::array<Index, 2>& extents, const Patches& patches) {
  Derivation step({&columns});
  return step.finish(ops::wrap(columns, extents, patches),
                     [patches, shape = columns.shape()](Pullback& back) {
                       back.add(0, reshape(ops::unwrap(back.cotangent, patches), shape));
                     });
}

Array fft(const Array& x, int rank, Direction direction) {
  Derivation step({&x});
  const Direction other = direction == Direction::forward ? Direction::inverse : Direction::forward;
  return step.finish(ops::fft(x, rank, direction), [rank, other](Pullback& back) {
    back.add(0, ops::fft(back.cotangent, rank, other));
  });
}

Array fft_of_real(const Array& x, int rank) {
  Derivation step({&x});
  return step.finish(ops::fft_of_real(x, rank), [rank, shape = x.shape()](Pullback& back) {
    back.add(0, ops::fft(resized(back.cotangent, shape), rank, Direction::inverse));
  });
}

Array real_inverse_fft(const Array& half, int rank, Index length) {
  Derivation step({&half});
  return step.finish(ops::real_inverse_fft(half, rank, length), [rank, length](Pullback& back) {
    // Every frequency stands for its mirror image too, unless it is its own.
    const Array once = ops::fft_of_real(back.cotangent, rank);
    const Array at = coordinate(once.device(), index_type(length + 1), once.shape(), 0);
    const Array is_alone = logical_or(is_zero(at), equal(at + at, integer_like(at, length)));
    back.add(0, select(is_alone, once, once + once));
  });
}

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
        const bool is_first = own < roles[1 - input];
        return correlate(givers[roles[input]], is_first ? g : other, is_first ? other : g,
                         shapes[input], windows);
      };
      back.add(input, back.contracted(back.kept(1 - input), multiply));
    }
  };
  return step.finish(correlate(kind, first, second, shape, windows), rule);
}

}  // namespace kiln::ops::traced
