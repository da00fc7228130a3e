// A program of a user's, which needs both the C++ API and its exceptions. It also writes each image
// file that it is given, and reads it back.
#include <arrayfire.h>

#include <cstdio>

int main(int argc, char** argv) {
  std::printf("%g", af::sum<float>(af::range(4)));
  try {
    af::matmul(af::randu(2, 3), af::randu(2, 3));
  } catch (const af::exception& error) {
    std::printf(" %d", error.err());
  }
  for (int number = 1; number < argc; ++number) {
    af::saveImage(argv[number], af::constant(100, 8, 8));
    std::printf(" %g", af::mean<float>(af::loadImage(argv[number])));
  }
}
