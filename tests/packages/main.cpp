// A program of a user's, which needs both the C++ API and its exceptions.
#include <arrayfire.h>

#include <cstdio>

int main() {
  std::printf("%g", af::sum<float>(af::range(4)));
  try {
    af::matmul(af::randu(2, 3), af::randu(2, 3));
  } catch (const af::exception& error) {
    std::printf(" %d", error.err());
  }
}
