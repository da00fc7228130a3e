// The kernels of mandelbrot.cpp, n_body.cpp and histogram.cpp.
#pragma once

#include <kiln/kernel.h>

namespace kernels {

using namespace kiln;

// How many turns each point takes to escape.
inline const Kernel mandelbrot("mandelbrot", [](Float left, Float top, Float step, Int most_turns) {
  const Float real = left + step * global_id(0);
  const Float imag = top + step * global_id(1);
  Float x = 0;
  Float y = 0;
  Int turns = 0;
  repeat_while([&] { return turns < most_turns && fma(x, x, y * y) <= 4; },
               [&] {
                 const Float next_x = fma(x, x, real - y * y);
                 y = fma(x + x, y, imag);
                 x = next_x;
                 ++turns;
               });
  return turns;
});

inline constexpr int tile = 256;

// `places` and `pulls` have a row for each body. A group fetches a tile of bodies, which all its
// work items then use.
inline const Kernel gravity("gravity", [](In<float> places, In<float> masses, Float softening,
                                          Out<float> pulls) {
  const Int count = masses.elements();
  const Int own = min(global_id(), count - 1);
  const std::array<Float, 3> here = {places(own, 0), places(own, 1), places(own, 2)};
  std::array<Float, 3> pull;
  const Out<float> near = shared_array<float>(4 * tile);
  for_range(0, count, tile, [&](Int first) {
    const Int other = min(first + local_id(), count - 1);
    for (int axis = 0; axis < 3; ++axis) near[4 * local_id() + axis] = places(other, axis);
    near[4 * local_id() + 3] = select(first + local_id() < count, masses[other], 0);
    barrier();
    for_range(0, tile, [&](Int body) {
      std::array<Float, 3> gap;
      Float square = softening;
      for (int axis = 0; axis < 3; ++axis) {
        gap[axis] = near[4 * body + axis] - here[axis];
        square = fma(gap[axis], gap[axis], square);
      }
      const Float closeness = rsqrt(square);
      const Float strength = near[4 * body + 3] * closeness * closeness * closeness;
      for (int axis = 0; axis < 3; ++axis) pull[axis] = fma(gap[axis], strength, pull[axis]);
    });
    barrier();
  });
  when(global_id() < count, [&] {
    for (int axis = 0; axis < 3; ++axis) pulls(own, axis) = pull[axis];
  });
});

inline constexpr int bins = 256;

// Adds to `counts`. It runs in groups of `bins`.
inline const Kernel histogram("histogram", [](In<unsigned char> bytes, Out<unsigned> counts) {
  const Out<unsigned> own = shared_array<unsigned>(bins);
  for_range(global_id(), bytes.elements(), global_size(),
            [&](Int at) { atomic_add(own[bytes[at]], 1); });
  barrier();
  atomic_add(counts[local_id()], own[local_id()]);
});

}  // namespace kernels
