// Draws the Mandelbrot set with a kernel of its own, and writes mandelbrot.png or the file named.
#include <arrayfire.h>

#include <cstdio>

#include "kernels.h"

int main(int argc, char** argv) try {
  const char* path = argc > 1 ? argv[1] : "mandelbrot.png";
  const int side = 1024;
  const int most_turns = 500;
  af::info();
  const af::array turns = kernels::mandelbrot({side, side}, -2.0F, -1.5F, 3.0F / side, most_turns);

  const kiln::Function shade("shade", [](kiln::Int taken, kiln::Float power) {
    return select(taken == most_turns, 0.0F, 255 * pow(kiln::Float(taken) / most_turns, power));
  });
  const af::array powers = af::array(1, 1, 3, std::array{0.35F, 0.6F, 0.2F}.data());
  af::saveImage(path, shade(turns.T(), powers));
  const double area = 9.0 * af::count<double>(turns == most_turns) / side / side;
  std::printf("wrote %s; the set's area is about %.2f\n", path, area);
  return 0;
} catch (const af::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
