// Lets a ball of stars fall together, with forces from a kernel that works in tiles.
#include <arrayfire.h>

#include <cstdio>

#include "kernels.h"

int main() try {
  const int count = 2000;
  const float time_step = 0.005F;
  af::info();
  af::array places = af::randn(count, 3);
  af::array speeds = af::constant(0, count, 3);
  const af::array masses = af::constant(1.0 / count, count);
  const auto range = kiln::Range(kiln::round_up(count, kernels::tile)).in_groups_of(kernels::tile);
  af::array pulls(count, 3);
  for (int step = 0; step <= 200; ++step) {
    if (step % 50 == 0) {
      std::printf("time %.2f: mean radius %.3f, momentum %.1e\n", step * time_step,
                  af::mean<double>(af::sqrt(af::sum(places * places, 1))),
                  af::norm(af::sum(masses * speeds, 0)));
    }
    kernels::gravity(range, places, masses, 0.01F, pulls);
    speeds += time_step * pulls;
    places += time_step * speeds;
    af::eval(places, speeds);
  }
  return 0;
} catch (const af::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
