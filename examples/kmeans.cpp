// Reduces a photograph to a few colours, found by k-means.
// Usage: kmeans PHOTO [OUTPUT.png [COLOURS]]
#include <arrayfire.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) try {
  const char* output = argc > 2 ? argv[2] : "kmeans.png";
  const int colours = argc > 3 ? std::atoi(argv[3]) : 12;
  if (argc < 2 || colours < 1 || colours > 256) {
    std::fprintf(stderr, "Usage: kmeans PHOTO [OUTPUT.png [COLOURS]], with 1 to 256 colours\n");
    return 2;
  }
  af::info();

  const af::array photo = af::loadImage(argv[1], true).slices(0, 2);
  const dim_t count = photo.dims(0) * photo.dims(1);
  // Pixels lie along dim 0, channels along dim 1 and centres along dim 2.
  const af::array pixels = af::moddims(photo, count, 3);
  const af::array numbers = af::range(af::dim4(1, 1, colours), 2, u32);
  af::array centres = af::reorder(pixels(af::randu(colours) * count, af::span), 2, 1, 0);

  af::array distance;
  af::array nearest;
  const af::timer start = af::timer::start();
  for (int turn = 1; turn <= 30; ++turn) {
    const af::array offset = pixels - centres;
    af::min(distance, nearest, af::sum(offset * offset, 1), 2);
    nearest.eval();
    const af::array belongs = nearest == numbers;
    const af::array members = af::count(belongs, 0);
    centres = af::select(members > 0, af::sum(pixels * belongs, 0) / members, centres);
    centres.eval();
    if (turn % 10 == 0)
      std::printf("turn %d: error %.3f\n", turn, std::sqrt(af::mean<double>(distance)));
  }
  std::printf("%d colours for %lld pixels in %.3f s\n", colours, count, af::timer::stop(start));

  const af::array palette = af::reorder(centres, 2, 1, 0);
  af::saveImage(output, af::round(af::moddims(palette(nearest, af::span), photo.dims())));
  std::printf("wrote %s\n", output);
  return 0;
} catch (const af::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
