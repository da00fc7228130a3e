#include "ops/data/derivatives.h"

#include "ops/data/arrange.h"

namespace kiln::ops::traced {

Array join(std::span<const Array> parts, int axis) {
  std::vector<const Array*> inputs;
  std::vector<Slice> places;
  Index start = 0;
  for (const Array& part : parts) {
    inputs.push_back(&part);
    places.push_back({std::exchange(start, start + part.size(axis)), part.size(axis)});
  }
  Derivation step(inputs);
  return step.finish(ops::join(parts, axis), [places, axis](Pullback& back) {
    for (int input = 0; input < std::ssize(places); ++input) {
      if (back.wants(input)) back.add(input, slice(back.cotangent, axis, places[input]));
    }
  });
}

}  // namespace kiln::ops::traced
