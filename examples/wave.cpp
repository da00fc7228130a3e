// Waves from a point pass through two slits and interfere.
// Usage: wave [OUTPUT.png]
#include <arrayfire.h>

#include <cmath>
#include <cstdio>

int main(int argc, char** argv) try {
  const char* output = argc > 1 ? argv[1] : "wave.png";
  const int height = 480;
  const int width = 720;
  const int steps = 1400;
  const double speed = 0.5;  // In cells for each step.
  const double wavelength = 18;
  af::info();

  const af::array y = af::range(af::dim4(height, width), 0) - height / 2;
  const af::array x = af::range(af::dim4(height, width), 1);
  const af::array wall = af::abs(x - 200) < 4 && af::abs(af::abs(y) - 40) > 7;
  const af::array source = af::exp(-((x - 90) * (x - 90) + y * y) / 8);
  // Friction grows towards the edges, so that little is reflected.
  const af::array margin = af::min(af::min(x, width - 1 - x), height / 2 - af::abs(y));
  const af::array keep = af::select(wall, 0.0, 1 - af::pow(af::max(1 - margin / 50, 0.0), 2) * 0.1);
  af::eval(wall, source, keep);
  const af::array laplacian(af::dim4(3, 3), {0.F, 1.F, 0.F, 1.F, -4.F, 1.F, 0.F, 1.F, 0.F});

  af::array level = af::constant(0, height, width);
  af::array velocity = af::constant(0, height, width);
  const af::timer start = af::timer::start();
  for (int step = 0; step < steps; ++step) {
    const double push = std::sin(2 * af::Pi * speed / wavelength * step);
    velocity =
        (velocity + speed * speed * af::convolve2(level, laplacian) + 0.05 * push * source) * keep;
    level += velocity;
    af::eval(level, velocity);
  }
  const double energy = af::sum<double>(level * level);
  std::printf("%d steps in %.3f s; energy %.3f\n", steps, af::timer::stop(start), energy);

  // Crests are orange, troughs blue and the wall white.
  const af::array shade = af::tanh(level * 6);
  const af::array crest = af::max(shade, 0.0);
  const af::array trough = af::max(-shade, 0.0);
  const af::array picture = af::join(2, crest, 0.55 * (crest + trough), trough);
  af::saveImage(output, af::select(wall, 1.0, picture));
  std::printf("wrote %s\n", output);
  return 0;
} catch (const af::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
